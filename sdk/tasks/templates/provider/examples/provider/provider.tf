terraform {
  required_providers {
    sample = { source = "terraform.local/interlock/sample" }
  }
}

variable "endpoint" {
  type = string
}

# The token comes from SAMPLE_TOKEN.
provider "sample" {
  endpoint = var.endpoint
}
