data "ipam_pool" "shared" {
  cidr = "10.0.0.0/16"
}

output "free" {
  value = data.ipam_pool.shared.free_cidrs
}

# Blocks that no name accounts for.
output "unnamed" {
  value = [for held in data.ipam_pool.shared.allocations : held.cidr if held.name == ""]
}
