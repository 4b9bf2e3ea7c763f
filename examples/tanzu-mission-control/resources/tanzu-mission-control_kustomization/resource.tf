resource "tanzu-mission-control_kustomization" "base" {
  name           = "base"
  namespace_name = "flux"

  scope {
    cluster_group {
      name = tanzu-mission-control_cluster_group.shop.name
    }
  }

  spec {
    path  = "base"
    prune = true

    source {
      name      = tanzu-mission-control_git_repository.manifests.name
      namespace = tanzu-mission-control_git_repository.manifests.namespace_name
    }
  }
}
