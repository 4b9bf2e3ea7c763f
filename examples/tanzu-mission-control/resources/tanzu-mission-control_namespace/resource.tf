resource "tanzu-mission-control_namespace" "checkout" {
  name                    = "checkout"
  cluster_name            = tanzu-mission-control_tanzu_kubernetes_cluster.orders.name
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"

  spec {
    workspace_name = tanzu-mission-control_workspace.shop.name
  }
}
