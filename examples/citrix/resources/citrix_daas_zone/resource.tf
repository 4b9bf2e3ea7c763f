resource "citrix_daas_zone" "warehouse" {
  name        = "Warehouse"
  description = "The warehouse"
}
