resource "citrix_cloud_resource_location" "tokyo" {
  name      = "Tokyo"
  time_zone = "Tokyo Standard Time"
}

# This waits for the zone that Citrix makes for the location.
resource "citrix_zone" "tokyo" {
  resource_location_id = citrix_cloud_resource_location.tokyo.id
  description          = "The Tokyo office"
}
