# A connection is imported by its GUID or its name.
terraform import citrix_amazon_workspaces_core_hypervisor.main CONNECTION_GUID
