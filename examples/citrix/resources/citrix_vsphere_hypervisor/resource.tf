variable "vsphere_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "vsphere" {
  name = "Primary"
}

resource "citrix_vsphere_hypervisor" "main" {
  name               = "vsphere"
  zone               = data.citrix_zone.vsphere.id
  addresses          = ["https://vcenter.example.com"]
  ssl_thumbprints    = ["0123456789ABCDEF0123456789ABCDEF01234567"]
  username           = "citrix@vsphere.local"
  password_format    = "PlainText"
  password_wo        = var.vsphere_password
  secrets_wo_version = 1
}
