data "kustomization_build" "web" {
  path = "${path.module}/web"

  kustomize_options {
    kustomize_version = "5.8.1"
  }
}

output "ids" {
  value = data.kustomization_build.web.ids
}
