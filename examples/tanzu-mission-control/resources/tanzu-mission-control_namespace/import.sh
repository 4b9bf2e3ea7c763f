# The management cluster, the provisioner, the cluster and the name.
terraform import tanzu-mission-control_namespace.checkout supervisor/tap/orders/checkout
