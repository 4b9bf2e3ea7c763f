resource "tanzu-mission-control_git_repository" "manifests" {
  name           = "manifests"
  namespace_name = "flux"

  scope {
    cluster_group {
      name = tanzu-mission-control_cluster_group.shop.name
    }
  }

  spec {
    url        = "https://git.example.com/shop/manifests.git"
    secret_ref = tanzu-mission-control_repository_credential.deploy.name
    interval   = "2m"

    ref {
      branch = "main"
    }
  }
}
