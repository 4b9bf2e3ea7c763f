terraform {
  required_providers {
    ipam = { source = "terraform.local/interlock/ipam" }
  }
}

provider "ipam" {
  # Commit this file, and ignore network.ipam.json.lock beside it.
  file = "network.ipam.json"
}
