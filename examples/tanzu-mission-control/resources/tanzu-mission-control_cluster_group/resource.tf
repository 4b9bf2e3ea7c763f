resource "tanzu-mission-control_cluster_group" "shop" {
  name = "shop"

  meta {
    description = "Clusters of the web shop"
    labels      = { team = "shop" }
  }
}
