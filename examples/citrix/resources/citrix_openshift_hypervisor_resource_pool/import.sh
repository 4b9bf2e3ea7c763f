# A pool is imported by its GUID, or by CONNECTION_GUID,POOL_GUID.
terraform import citrix_openshift_hypervisor_resource_pool.desktops POOL_GUID
