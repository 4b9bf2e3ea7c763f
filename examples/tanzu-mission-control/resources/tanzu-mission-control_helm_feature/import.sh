# cluster_group/GROUP, or cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER.
terraform import tanzu-mission-control_helm_feature.shop cluster_group/shop
