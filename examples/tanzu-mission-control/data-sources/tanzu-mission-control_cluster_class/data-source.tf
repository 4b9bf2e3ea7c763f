data "tanzu-mission-control_cluster_class" "standard" {
  name                    = "tanzukubernetescluster"
  management_cluster_name = "supervisor"
  provisioner_name        = "tap"
}

output "worker_classes" {
  value = data.tanzu-mission-control_cluster_class.standard.worker_classes
}
