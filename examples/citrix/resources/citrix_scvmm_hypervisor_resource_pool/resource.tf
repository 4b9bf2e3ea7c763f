data "citrix_hypervisor" "scvmm" {
  name = "scvmm"
}

resource "citrix_scvmm_hypervisor_resource_pool" "desktops" {
  name              = "scvmm-desktops"
  hypervisor        = data.citrix_hypervisor.scvmm.id
  host_group        = "Branch"
  host              = "hv-02"
  networks          = ["VM Network"]
  storage           = [{ storage_name = "fast" }]
  temporary_storage = [{ storage_name = "scratch" }]
}
