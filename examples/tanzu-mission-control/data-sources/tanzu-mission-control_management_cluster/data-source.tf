data "tanzu-mission-control_management_cluster" "supervisor" {
  name = "supervisor"
}

output "supervisor_health" {
  value = data.tanzu-mission-control_management_cluster.supervisor.status.health
}
