resource "ipam_pool" "servers" {
  cidr = "10.0.1.0/24"
}

resource "ipam_address" "gateway" {
  pool_id = ipam_pool.servers.id
  address = "10.0.1.1"
  name    = "gateway"
}

# The lowest free addresses from 10.0.1.16 on.
resource "ipam_address" "host" {
  for_each = toset(["db", "web"])

  pool_id          = ipam_pool.servers.id
  name             = each.key
  disallowed_cidrs = ["10.0.1.0/28"]
}
