data "citrix_hypervisor" "cloud" {
  name = "azure"
}

resource "citrix_daas_hypervisor_resource_pool" "desktops" {
  name                           = "cloud-desktops"
  hypervisor                     = data.citrix_hypervisor.cloud.id
  region                         = "East US"
  virtual_network_resource_group = "rg-network"
  virtual_network                = "vnet-01"
  subnets                        = ["desktops"]
}
