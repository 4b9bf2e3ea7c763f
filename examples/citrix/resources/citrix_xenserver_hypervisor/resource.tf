variable "xenserver_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "xenserver" {
  name = "Primary"
}

resource "citrix_xenserver_hypervisor" "main" {
  name               = "xenserver"
  zone               = data.citrix_zone.xenserver.id
  addresses          = ["https://xen-01.example.com"]
  username           = "root"
  password_format    = "PlainText"
  password_wo        = var.xenserver_password
  secrets_wo_version = 1
}
