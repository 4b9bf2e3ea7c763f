resource "argocd_project" "shop" {
  metadata {
    name   = "shop"
    labels = { team = "retail" }
  }

  spec {
    description  = "The web shop"
    source_repos = ["https://git.example.com/shop.git"]

    destination {
      server    = "https://cluster.example.com"
      namespace = "shop"
    }

    role {
      name     = "ci"
      policies = ["p, proj:shop:ci, applications, sync, shop/*, allow"]
    }

    # No syncs from Friday evening to Monday morning.
    sync_window {
      kind         = "deny"
      schedule     = "0 18 * * 5"
      duration     = "62h"
      applications = ["*"]
    }
  }
}
