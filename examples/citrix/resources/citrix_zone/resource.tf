# On-premises. For a cloud zone, see the example of a cloud resource location.
resource "citrix_zone" "branch" {
  name        = "Branch"
  description = "The branch office"
  metadata    = [{ name = "team", value = "workplace" }]
}
