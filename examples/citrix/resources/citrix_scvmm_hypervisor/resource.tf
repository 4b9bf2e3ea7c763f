variable "scvmm_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "scvmm" {
  name = "Primary"
}

resource "citrix_scvmm_hypervisor" "main" {
  name               = "scvmm"
  zone               = data.citrix_zone.scvmm.id
  addresses          = ["vmm.example.com"]
  username           = "EXAMPLE\\svc-citrix"
  password_format    = "PlainText"
  password_wo        = var.scvmm_password
  secrets_wo_version = 1
}
