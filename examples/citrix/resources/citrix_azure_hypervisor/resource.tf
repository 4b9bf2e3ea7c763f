variable "azure_application_secret" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "azure" {
  name = "Primary"
}

resource "citrix_azure_hypervisor" "main" {
  name                  = "azure"
  zone                  = data.citrix_zone.azure.id
  subscription_id       = "11111111-1111-1111-1111-111111111111"
  active_directory_id   = "22222222-2222-2222-2222-222222222222"
  application_id        = "33333333-3333-3333-3333-333333333333"
  application_secret_wo = var.azure_application_secret
  secrets_wo_version    = 1
}
