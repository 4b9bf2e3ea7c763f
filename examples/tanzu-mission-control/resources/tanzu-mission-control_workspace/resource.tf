resource "tanzu-mission-control_workspace" "shop" {
  name = "shop"

  meta {
    description = "Namespaces of the web shop"
  }
}
