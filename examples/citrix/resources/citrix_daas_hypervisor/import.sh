# A connection is imported by its GUID or its name.
terraform import citrix_daas_hypervisor.main CONNECTION_GUID
