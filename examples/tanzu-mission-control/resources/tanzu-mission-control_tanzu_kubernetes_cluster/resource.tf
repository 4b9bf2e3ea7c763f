resource "tanzu-mission-control_tanzu_kubernetes_cluster" "orders" {
  name                    = "orders"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"

  spec {
    cluster_group_name = tanzu-mission-control_cluster_group.shop.name

    topology {
      version       = "v1.26.5+vmware.2-fips.1-tkg.1"
      cluster_class = "tanzukubernetescluster"

      cluster_variables = jsonencode({
        vmClass      = "best-effort-large"
        storageClass = "vsan"
      })

      control_plane {
        replicas = 3
      }

      nodepool {
        name = "general"

        spec {
          worker_class = "node-pool"
          replicas     = 5
          overrides    = jsonencode({ vmClass = "best-effort-xlarge" })
        }
      }
    }
  }

  timeout_policy {
    timeout = 90
  }
}
