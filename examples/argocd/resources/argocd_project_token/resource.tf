resource "argocd_project" "billing" {
  metadata {
    name = "billing"
  }

  spec {
    role {
      name     = "ci"
      policies = ["p, proj:billing:ci, applications, sync, billing/*, allow"]
    }
  }
}

# Lasts 30 days. An apply in the last 7 of them renews it.
resource "argocd_project_token" "pipeline" {
  project      = argocd_project.billing.id
  role         = "ci"
  expires_in   = "720h"
  renew_before = "168h"
}

# Never expires.
resource "argocd_project_token" "dashboard" {
  project = argocd_project.billing.id
  role    = "ci"
}
