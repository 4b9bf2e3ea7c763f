# A connection is imported by its GUID or its name.
terraform import citrix_scvmm_hypervisor.main CONNECTION_GUID
