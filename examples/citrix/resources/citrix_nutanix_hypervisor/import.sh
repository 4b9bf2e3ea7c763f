# A connection is imported by its GUID or its name.
terraform import citrix_nutanix_hypervisor.main CONNECTION_GUID
