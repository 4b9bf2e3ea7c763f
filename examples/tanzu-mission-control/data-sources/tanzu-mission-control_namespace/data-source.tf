data "tanzu-mission-control_namespace" "checkout" {
  name                    = "checkout"
  cluster_name            = "orders"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"
}

output "namespace_workspace" {
  value = data.tanzu-mission-control_namespace.checkout.spec[0].workspace_name
}
