data "citrix_zone" "branch" {
  name = "Branch Office"
}

output "zone_id" {
  value = data.citrix_zone.branch.id
}
