data "citrix_hypervisor" "workspaces" {
  name = "workspaces"
}

resource "citrix_amazon_workspaces_core_hypervisor_resource_pool" "desktops" {
  name              = "workspaces-desktops"
  hypervisor        = data.citrix_hypervisor.workspaces.id
  vpc               = "main-vpc"
  availability_zone = "us-east-1a"
  subnets           = ["10.0.1.0/24", "10.0.2.0/24"]
}
