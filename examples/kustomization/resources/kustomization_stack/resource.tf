# Everything that a directory builds.
resource "kustomization_stack" "platform" {
  name = "platform"
  path = "${path.module}/platform"
}

# An overlay that is written in HCL. Its values may be unknown until apply.
resource "kustomization_stack" "storefront" {
  name      = "storefront"
  namespace = "storefront"
  resources = ["web"]

  inline_resources = [
    yamlencode({ apiVersion = "v1", kind = "Namespace", metadata = { name = "storefront" } }),
    yamlencode({ apiVersion = "example.com/v1", kind = "Backup", metadata = { name = "nightly" } }),
  ]

  images {
    name    = "example.com/web"
    new_tag = "1.4.2"
  }

  ignore_fields = { "apps/Deployment/*/*" = ["spec.replicas"] }

  depends_on = [kustomization_stack.platform]
}
