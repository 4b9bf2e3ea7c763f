# cluster_group/GROUP/NAMESPACE/NAME, or
# cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER/NAMESPACE/NAME.
terraform import tanzu-mission-control_kubernetes_secret.registry cluster/supervisor/tap/orders/apps/registry
