output "kind" {
  value = provider::kustomization::parse_id("apps/Deployment/shop/web").kind # "Deployment"
}
