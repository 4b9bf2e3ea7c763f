variable "cluster_token" {
  type      = string
  ephemeral = true
}

resource "argocd_cluster" "north" {
  server = "https://north.example.com:6443"
  name   = "north"

  metadata {
    labels = { stage = "live" }
  }

  config {
    # The token reaches no state. Raise the version to send a new one.
    bearer_token_wo    = var.cluster_token
    secrets_wo_version = 1
  }
}
