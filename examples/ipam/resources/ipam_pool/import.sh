# The ID is the pool's CIDR.
terraform import ipam_pool.private 10.0.0.0/16
