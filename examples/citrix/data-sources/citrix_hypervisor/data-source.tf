data "citrix_hypervisor" "main" {
  name = "azure"
}

output "connection_id" {
  value = data.citrix_hypervisor.main.id
}
