resource "argocd_application" "shop" {
  wait = true

  metadata {
    name      = "shop"
    namespace = "argocd"
    labels    = { team = "web" }
  }

  spec {
    destination {
      server    = "https://kubernetes.default.svc"
      namespace = "shop"
    }

    source {
      repo_url        = "https://git.example.com/shop.git"
      path            = "deploy"
      target_revision = "main"
    }

    sync_policy {
      automated {
        prune     = true
        self_heal = true
      }
      sync_options = ["CreateNamespace=true"]
    }
  }
}
