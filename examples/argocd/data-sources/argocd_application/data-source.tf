data "argocd_application" "shop" {
  metadata = {
    name = "shop"
  }
}

output "shop_health" {
  value = data.argocd_application.shop.status.health.status
}
