data "citrix_hypervisor" "azure" {
  name = "azure"
}

resource "citrix_azure_hypervisor_resource_pool" "desktops" {
  name                           = "azure-desktops"
  hypervisor                     = data.citrix_hypervisor.azure.id
  region                         = "East US"
  virtual_network_resource_group = "rg-network"
  virtual_network                = "vnet-01"
  subnets                        = ["desktops"]
  metadata                       = [{ name = "team", value = "workplace" }]
  timeout                        = { delete = 30 }
}
