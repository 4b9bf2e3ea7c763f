variable "gcp_service_account_credentials" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "gcp" {
  name = "Primary"
}

resource "citrix_gcp_hypervisor" "main" {
  name                           = "gcp"
  zone                           = data.citrix_zone.gcp.id
  service_account_id             = "citrix@my-project.iam.gserviceaccount.com"
  service_account_credentials_wo = var.gcp_service_account_credentials
  secrets_wo_version             = 1
}
