# A connection is imported by its GUID or its name.
terraform import citrix_hpe_moonshot_hypervisor.main CONNECTION_GUID
