list "tanzu-mission-control_namespace" "all" {
  provider = tanzu-mission-control

  config {
    cluster_name = "edge"
  }
}
