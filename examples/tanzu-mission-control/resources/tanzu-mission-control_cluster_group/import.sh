# The group's name.
terraform import tanzu-mission-control_cluster_group.shop shop
