data "tanzu-mission-control_package_repository" "standard" {
  name = "standard"

  scope {
    cluster {
      name                    = "orders"
      management_cluster_name = "supervisor"
      provisioner_name        = "tap"
    }
  }
}

output "package_image" {
  value = data.tanzu-mission-control_package_repository.standard.spec[0].imgpkg_bundle[0].image
}
