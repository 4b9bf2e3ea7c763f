terraform {
  required_providers {
    argocd = { source = "terraform.local/interlock/argocd" }
  }
}

variable "argocd_server" {
  description = "Such as argocd.example.com"
  type        = string
}

# The token comes from ARGOCD_AUTH_TOKEN.
provider "argocd" {
  server_addr = var.argocd_server
}
