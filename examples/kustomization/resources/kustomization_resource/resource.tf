variable "tenants" {
  type    = set(string)
  default = ["staging", "production"]
}

variable "release" {
  type    = string
  default = "1.4.2"
}

# Defines the kind Backup.
data "kustomization_build" "platform" {
  path = "${path.module}/platform"
}

data "kustomization_overlay" "tenant" {
  for_each = var.tenants

  namespace = each.key
  resources = ["web"]

  inline_resources = [
    yamlencode({ apiVersion = "v1", kind = "Namespace", metadata = { name = each.key } }),
    yamlencode({
      apiVersion = "example.com/v1"
      kind       = "Backup"
      metadata   = { name = "nightly" }
      spec       = { release = var.release }
    }),
  ]

  images {
    name    = "example.com/web"
    new_tag = var.release
  }
}

locals {
  builds = concat([data.kustomization_build.platform], values(data.kustomization_overlay.tenant))

  # For each priority, the manifests of all builds by id.
  stages = [
    for priority in range(3) : merge([
      for build in local.builds : { for id in build.ids_prio[priority] : id => build.manifests[id] }
    ]...)
  ]
}

# Namespaces and custom resource definitions.
resource "kustomization_resource" "first" {
  for_each = local.stages[0]
  manifest = each.value
}

resource "kustomization_resource" "main" {
  for_each = local.stages[1]
  manifest = each.value

  timeouts {
    create = "2m"
  }

  depends_on = [kustomization_resource.first]
}

# Webhook configurations, once their servers exist.
resource "kustomization_resource" "last" {
  for_each = local.stages[2]
  manifest = each.value

  depends_on = [kustomization_resource.main]
}
