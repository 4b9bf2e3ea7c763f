# The workspace's name.
terraform import tanzu-mission-control_workspace.shop shop
