resource "ipam_pool" "private" {
  cidr        = "10.0.0.0/16"
  description = "Office and lab networks"
}

resource "ipam_pool" "v6" {
  cidr = "2001:db8::/48"
}
