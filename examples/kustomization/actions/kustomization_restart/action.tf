# Run it with: terraform apply -invoke=action.kustomization_restart.web
action "kustomization_restart" "web" {
  config {
    workload = "apps/Deployment/staging/web"
  }
}
