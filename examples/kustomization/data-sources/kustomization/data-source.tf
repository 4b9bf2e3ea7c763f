data "kustomization" "web" {
  path = "${path.module}/web"
}

output "old_ids" {
  value = data.kustomization.web.ids
}
