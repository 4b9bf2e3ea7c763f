resource "argocd_application_set" "shop" {
  metadata {
    name      = "shop"
    namespace = "argocd"
  }

  spec {
    generator {
      list {
        elements = [{ stage = "test" }, { stage = "live" }]
      }
    }

    template {
      metadata {
        name = "shop-{{stage}}"
      }

      spec {
        destination {
          server    = "https://kubernetes.default.svc"
          namespace = "shop-{{stage}}"
        }

        source {
          repo_url = "https://git.example.com/shop.git"
          path     = "deploy"
        }
      }
    }
  }
}
