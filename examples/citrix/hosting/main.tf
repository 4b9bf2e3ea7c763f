variable "application_secret" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "citrix_zone" "east" {
  name = "East"
}

resource "citrix_azure_hypervisor" "east" {
  name                  = "azure-east"
  zone                  = citrix_zone.east.id
  subscription_id       = "11111111-1111-1111-1111-111111111111"
  active_directory_id   = "22222222-2222-2222-2222-222222222222"
  application_id        = "33333333-3333-3333-3333-333333333333"
  application_secret_wo = var.application_secret
  secrets_wo_version    = 1
}

resource "citrix_azure_hypervisor_resource_pool" "desktops" {
  for_each = toset(formatlist("%02d", range(1, 20)))

  name                           = "desktops-${each.key}"
  hypervisor                     = citrix_azure_hypervisor.east.id
  region                         = "East US"
  virtual_network_resource_group = "rg-network"
  virtual_network                = "vnet-${each.key}"
  subnets                        = ["desktops"]
}
