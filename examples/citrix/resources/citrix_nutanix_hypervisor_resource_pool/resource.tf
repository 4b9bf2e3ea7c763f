data "citrix_hypervisor" "nutanix" {
  name = "nutanix"
}

resource "citrix_nutanix_hypervisor_resource_pool" "desktops" {
  name       = "nutanix-desktops"
  hypervisor = data.citrix_hypervisor.nutanix.id
  networks   = ["vlan-10", "vlan-20"]
}
