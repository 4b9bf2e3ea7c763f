data "citrix_zone" "workspaces" {
  name = "Primary"
}

resource "citrix_amazon_workspaces_core_hypervisor" "main" {
  name         = "workspaces"
  zone         = data.citrix_zone.workspaces.id
  region       = "us-east-1"
  use_iam_role = true
}
