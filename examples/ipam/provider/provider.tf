terraform {
  required_providers {
    ipam = { source = "terraform.local/interlock/ipam" }
  }
}

provider "ipam" {
  # Commit this file, and ignore the .lock and .released files beside it.
  file = "network.ipam.json"
}
