data "ipam_allocation" "office" {
  pool_id = "10.0.0.0/16"
  name    = "office"
}

output "office" {
  value = data.ipam_allocation.office.cidr
}
