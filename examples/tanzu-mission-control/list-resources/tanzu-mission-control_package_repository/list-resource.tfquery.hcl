list "tanzu-mission-control_package_repository" "all" {
  provider = tanzu-mission-control

  config {
    cluster_name = "edge"
  }
}
