data "citrix_hypervisor" "vsphere" {
  name = "vsphere"
}

resource "citrix_vsphere_hypervisor_resource_pool" "desktops" {
  name              = "vsphere-desktops"
  hypervisor        = data.citrix_hypervisor.vsphere.id
  cluster           = { datacenter = "Main DC", cluster_name = "Gold" }
  networks          = ["VM Network"]
  storage           = [{ storage_name = "fast" }]
  temporary_storage = [{ storage_name = "scratch" }]
}
