data "citrix_zone" "office" {
  name = "Primary"
}

resource "citrix_remote_pc_wake_on_lan_hypervisor" "main" {
  name = "office"
  zone = data.citrix_zone.office.id
}
