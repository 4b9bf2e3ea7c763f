# A connection is imported by its GUID or its name.
terraform import citrix_remote_pc_wake_on_lan_hypervisor.main CONNECTION_GUID
