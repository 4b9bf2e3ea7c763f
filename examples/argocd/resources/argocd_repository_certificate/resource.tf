resource "argocd_repository_certificate" "git" {
  # From `ssh-keyscan git.example.com`.
  ssh {
    server_name  = "git.example.com"
    cert_subtype = "ssh-ed25519"
    cert_data    = "AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
  }
}
