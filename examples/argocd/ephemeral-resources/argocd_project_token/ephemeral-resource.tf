# Minted for each plan and each apply, and revoked when that ends.
ephemeral "argocd_project_token" "run" {
  project    = "releases"
  role       = "ci"
  expires_in = "15m"
}

resource "terraform_data" "release" {
  provisioner "local-exec" {
    command     = "./release.sh"
    environment = { ARGOCD_AUTH_TOKEN = ephemeral.argocd_project_token.run.jwt }
  }
}
