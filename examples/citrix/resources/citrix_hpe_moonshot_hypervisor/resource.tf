variable "moonshot_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "moonshot" {
  name = "Primary"
}

resource "citrix_hpe_moonshot_hypervisor" "main" {
  name               = "moonshot"
  zone               = data.citrix_zone.moonshot.id
  addresses          = ["192.0.2.20"]
  ssl_thumbprints    = ["0123456789ABCDEF0123456789ABCDEF01234567"]
  username           = "admin"
  password_format    = "PlainText"
  password_wo        = var.moonshot_password
  secrets_wo_version = 1
}
