list "tanzu-mission-control_tanzu_kubernetes_cluster" "all" {
  provider = tanzu-mission-control

  config {
    management_cluster_name = "supervisor"
    provisioner_name        = "platform"
  }
}
