# A zone is imported by its GUID or its name.
terraform import citrix_zone.branch ZONE_GUID
