data "citrix_hypervisor" "xenserver" {
  name = "xenserver"
}

resource "citrix_xenserver_hypervisor_resource_pool" "desktops" {
  name                      = "xenserver-desktops"
  hypervisor                = data.citrix_hypervisor.xenserver.id
  networks                  = ["VM Network"]
  storage                   = [{ storage_name = "fast" }]
  temporary_storage         = [{ storage_name = "scratch" }]
  use_local_storage_caching = true
}
