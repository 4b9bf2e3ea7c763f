data "tanzu-mission-control_workspace" "shop" {
  name = "shop"
}

output "workspace_description" {
  value = data.tanzu-mission-control_workspace.shop.meta[0].description
}
