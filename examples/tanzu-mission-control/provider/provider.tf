terraform {
  required_providers {
    tanzu-mission-control = {
      source = "terraform.local/interlock/tanzu-mission-control"
    }
  }
}

variable "tmc_host" {
  type = string
}

variable "issuer_host" {
  type = string
}

# The password comes from TMC_SM_PASSWORD. For the hosted service, leave out
# self_managed and set VMW_CLOUD_API_TOKEN.
provider "tanzu-mission-control" {
  endpoint = var.tmc_host
  ca_file  = "${path.module}/tmc-ca.pem"

  self_managed {
    oidc_issuer = var.issuer_host
    username    = "operator"
  }
}
