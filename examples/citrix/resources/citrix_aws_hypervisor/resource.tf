variable "aws_secret_key" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "citrix_zone" "aws" {
  name = "Primary"
}

resource "citrix_aws_hypervisor" "main" {
  name               = "aws"
  zone               = data.citrix_zone.aws.id
  region             = "us-east-1"
  api_key            = "ACCESS_KEY_ID"
  secret_key_wo      = var.aws_secret_key
  secrets_wo_version = 1
}
