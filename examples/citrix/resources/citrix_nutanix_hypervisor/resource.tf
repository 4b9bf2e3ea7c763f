variable "nutanix_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "nutanix" {
  name = "Primary"
}

resource "citrix_nutanix_hypervisor" "main" {
  name               = "nutanix"
  zone               = data.citrix_zone.nutanix.id
  addresses          = ["192.0.2.10"]
  username           = "admin"
  password_format    = "PlainText"
  password_wo        = var.nutanix_password
  secrets_wo_version = 1
}
