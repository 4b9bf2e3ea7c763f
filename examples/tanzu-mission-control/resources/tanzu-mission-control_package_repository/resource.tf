resource "tanzu-mission-control_package_repository" "standard" {
  name = "standard"

  scope {
    cluster {
      name                    = tanzu-mission-control_tanzu_kubernetes_cluster.orders.name
      management_cluster_name = "supervisor"
      provisioner_name        = "tap"
    }
  }

  spec {
    imgpkg_bundle {
      image = "registry.example.com/packages/standard:v2.2.0"
    }
  }
}
