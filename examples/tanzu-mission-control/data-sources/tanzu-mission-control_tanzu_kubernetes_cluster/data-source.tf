data "tanzu-mission-control_tanzu_kubernetes_cluster" "orders" {
  name                    = "orders"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"
}

output "pools" {
  value = data.tanzu-mission-control_tanzu_kubernetes_cluster.orders.spec[0].topology[0].nodepool[*].name
}
