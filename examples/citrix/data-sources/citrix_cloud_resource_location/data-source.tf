data "citrix_cloud_resource_location" "tokyo" {
  name = "Tokyo"
}

output "location_id" {
  value = data.citrix_cloud_resource_location.tokyo.id
}
