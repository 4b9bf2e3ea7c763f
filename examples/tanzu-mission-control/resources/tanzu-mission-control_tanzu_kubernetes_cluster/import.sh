# The management cluster, the provisioner and the name.
terraform import tanzu-mission-control_tanzu_kubernetes_cluster.orders supervisor/tap/orders
