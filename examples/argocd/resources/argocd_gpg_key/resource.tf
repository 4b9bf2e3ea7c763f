resource "argocd_gpg_key" "releases" {
  public_key = file("${path.module}/releases.asc")
}
