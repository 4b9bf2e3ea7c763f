variable "openshift_service_account_token" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "openshift" {
  name = "Primary"
}

resource "citrix_openshift_hypervisor" "main" {
  name                     = "openshift"
  zone                     = data.citrix_zone.openshift.id
  addresses                = ["https://api.cluster.example.com:6443"]
  ssl_thumbprints          = ["0123456789ABCDEF0123456789ABCDEF01234567"]
  service_account_token_wo = var.openshift_service_account_token
  secrets_wo_version       = 1
}
