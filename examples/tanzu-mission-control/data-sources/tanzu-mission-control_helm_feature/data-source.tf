data "tanzu-mission-control_helm_feature" "shop" {
  scope {
    cluster_group {
      name = "shop"
    }
  }
}

output "helm_phase" {
  value = data.tanzu-mission-control_helm_feature.shop.status.phase
}
