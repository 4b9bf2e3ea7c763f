variable "git_token" {
  type      = string
  sensitive = true
}

resource "tanzu-mission-control_repository_credential" "deploy" {
  name = "deploy"

  scope {
    cluster_group {
      name = tanzu-mission-control_cluster_group.shop.name
    }
  }

  spec {
    data {
      username_password {
        username = "deploy"
        password = var.git_token
      }
    }
  }
}
