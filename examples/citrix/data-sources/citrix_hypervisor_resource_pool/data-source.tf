data "citrix_hypervisor_resource_pool" "shared" {
  name            = "Existing Azure"
  hypervisor_name = "azure"
}

output "subnets" {
  value = data.citrix_hypervisor_resource_pool.shared.networks
}
