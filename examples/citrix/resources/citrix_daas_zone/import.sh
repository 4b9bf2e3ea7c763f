# A zone is imported by its GUID or its name.
terraform import citrix_daas_zone.warehouse ZONE_GUID
