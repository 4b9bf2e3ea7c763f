resource "tanzu-mission-control_tanzu_kubernetes_cluster" "orders" {
  name                    = "orders"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"

  spec {
    topology {
      version           = "v1.26.5+vmware.2-fips.1-tkg.1"
      cluster_class     = "tanzukubernetescluster"
      cluster_variables = jsonencode({ vmClass = "best-effort-large", storageClass = "vsan" })

      control_plane {
        replicas = 3
      }

      nodepool {
        name = "general"

        spec {
          worker_class = "node-pool"
          replicas     = 5
        }
      }
    }
  }
}

resource "tanzu-mission-control_workspace" "shop" {
  name = "shop"

  meta {
    description = "Namespaces of the web shop"
  }
}

resource "tanzu-mission-control_namespace" "checkout" {
  name                    = "checkout"
  cluster_name            = tanzu-mission-control_tanzu_kubernetes_cluster.orders.name
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"

  spec {
    workspace_name = tanzu-mission-control_workspace.shop.name
  }
}

resource "tanzu-mission-control_iam_policy" "editors" {
  scope {
    workspace {
      name = tanzu-mission-control_workspace.shop.name
    }
  }

  role_bindings {
    role = "workspace.edit"

    subjects {
      name = "developers"
      kind = "GROUP"
    }
  }
}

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

output "package_namespace" {
  value = tanzu-mission-control_package_repository.standard.namespace_name
}
