# The ID is the address, with or without /32 or /128.
terraform import ipam_address.gateway 10.0.1.1/32
