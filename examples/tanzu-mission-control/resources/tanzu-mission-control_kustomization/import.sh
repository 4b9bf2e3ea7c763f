# cluster_group/GROUP/NAMESPACE/NAME, or
# cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER/NAMESPACE/NAME.
terraform import tanzu-mission-control_kustomization.base cluster_group/shop/flux/base
