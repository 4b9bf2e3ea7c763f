data "citrix_hypervisor" "openshift" {
  name = "openshift"
}

resource "citrix_openshift_hypervisor_resource_pool" "desktops" {
  name              = "openshift-desktops"
  hypervisor        = data.citrix_hypervisor.openshift.id
  namespace         = "desktops"
  networks          = ["VM Network"]
  storage           = [{ storage_name = "fast" }]
  temporary_storage = [{ storage_name = "scratch" }]
}
