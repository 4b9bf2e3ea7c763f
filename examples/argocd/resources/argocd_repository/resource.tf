resource "argocd_repository" "shop" {
  repo = "https://git.example.com/shop.git"
  name = "shop"
}
