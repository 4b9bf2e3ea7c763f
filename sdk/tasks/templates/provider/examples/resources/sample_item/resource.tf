resource "sample_item" "first" {
  name        = "first"
  description = "Made by Terraform"
}
