data "citrix_hypervisor" "gcp" {
  name = "gcp"
}

resource "citrix_gcp_hypervisor_resource_pool" "desktops" {
  name         = "gcp-desktops"
  hypervisor   = data.citrix_hypervisor.gcp.id
  project_name = "demo-project"
  region       = "us-east1"
  vpc          = "host-vpc"
  shared_vpc   = true
  subnets      = ["shared-a"]
}
