# The ID is the block's CIDR.
terraform import ipam_allocation.office 10.0.0.0/22
