variable "git_token" {
  type      = string
  ephemeral = true
}

resource "argocd_repository_credentials" "company" {
  url      = "https://git.example.com/"
  username = "argocd"

  # The token reaches no state. Raise the version to send a new one.
  password_wo        = var.git_token
  secrets_wo_version = 1
}
