resource "ipam_pool" "private" {
  cidr = "10.0.0.0/16"
}

# A network that is already in use keeps its addresses.
resource "ipam_allocation" "office" {
  pool_id     = ipam_pool.private.id
  cidr        = "10.0.0.0/22"
  name        = "office"
  description = "Desks and printers"
}

# The next free /24 for each team.
resource "ipam_allocation" "team" {
  for_each = toset(["build", "data", "web"])

  pool_id = ipam_pool.private.id
  size    = 24
  name    = each.key

  # Pinned blocks go first, or a team might be given one.
  depends_on = [ipam_allocation.office]
}

# Any allocation can be divided further. Without a size, this is one address.
resource "ipam_allocation" "printer" {
  pool_id = ipam_allocation.office.id
}
