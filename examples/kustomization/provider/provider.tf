terraform {
  required_providers {
    kustomization = { source = "terraform.local/interlock/kustomization" }
  }
}

provider "kustomization" {}
