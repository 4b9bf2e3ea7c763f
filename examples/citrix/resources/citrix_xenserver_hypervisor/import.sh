# A connection is imported by its GUID or its name.
terraform import citrix_xenserver_hypervisor.main CONNECTION_GUID
