variable "legacy_secret_key" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "legacy" {
  name = "Primary"
}

resource "citrix_daas_hypervisor" "main" {
  name               = "legacy"
  zone               = data.citrix_zone.legacy.id
  connection_type    = "AWS"
  aws_region         = "us-east-1"
  api_key            = "ACCESS_KEY_ID"
  secret_key_wo      = var.legacy_secret_key
  secrets_wo_version = 1
}
