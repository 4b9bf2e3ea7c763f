variable "registry_password" {
  type      = string
  sensitive = true
}

resource "tanzu-mission-control_kubernetes_secret" "registry" {
  name           = "registry"
  namespace_name = "apps"
  export         = true

  scope {
    cluster {
      name                    = tanzu-mission-control_tanzu_kubernetes_cluster.orders.name
      management_cluster_name = "supervisor"
      provisioner_name        = "tap"
    }
  }

  spec {
    docker_config_json {
      image_registry_url = "registry.example.com"
      username           = "puller"
      password           = var.registry_password
    }
  }
}
