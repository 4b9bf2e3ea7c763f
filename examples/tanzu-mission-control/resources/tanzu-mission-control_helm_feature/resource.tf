resource "tanzu-mission-control_helm_feature" "shop" {
  scope {
    cluster_group {
      name = tanzu-mission-control_cluster_group.shop.name
    }
  }
}
