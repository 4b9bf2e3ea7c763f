list "tanzu-mission-control_helm_feature" "all" {
  provider = tanzu-mission-control

  config {
    cluster_name = "edge"
  }
}
