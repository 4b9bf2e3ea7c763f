list "kustomization_resource" "staging" {
  provider = kustomization

  config {
    group     = "apps"
    kind      = "Deployment"
    namespace = "staging"
  }
}
