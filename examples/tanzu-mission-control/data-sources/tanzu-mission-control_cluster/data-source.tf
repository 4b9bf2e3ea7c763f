data "tanzu-mission-control_cluster" "orders" {
  name                    = "orders"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"
}

output "cluster_health" {
  value = data.tanzu-mission-control_cluster.orders.status.health
}
