# cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER/NAME.
terraform import tanzu-mission-control_package_repository.standard cluster/supervisor/tap/orders/standard
