terraform {
  required_providers {
    citrix = { source = "terraform.local/interlock/citrix" }
  }
}

variable "delivery_controller" {
  description = "Such as ddc.example.com"
  type        = string
}

# The credentials come from CITRIX_CLIENT_ID and CITRIX_CLIENT_SECRET.
# For Citrix Cloud, set customer_id instead of hostname.
provider "citrix" {
  cvad_config = {
    hostname = var.delivery_controller
  }
}
