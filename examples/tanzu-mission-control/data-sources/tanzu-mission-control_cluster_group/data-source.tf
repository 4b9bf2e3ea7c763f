data "tanzu-mission-control_cluster_group" "shop" {
  name = "shop"
}

output "group_description" {
  value = data.tanzu-mission-control_cluster_group.shop.meta[0].description
}
