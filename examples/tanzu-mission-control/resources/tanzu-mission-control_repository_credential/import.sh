# cluster_group/GROUP/NAME, or cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER/NAME.
terraform import tanzu-mission-control_repository_credential.deploy cluster_group/shop/deploy
