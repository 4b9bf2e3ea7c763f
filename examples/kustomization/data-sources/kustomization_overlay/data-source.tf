variable "password" {
  type = string
}

data "kustomization_overlay" "web" {
  for_each = { staging = 1, production = 3 }

  namespace = each.key
  resources = ["${path.module}/web"]

  inline_resources = [
    yamlencode({ apiVersion = "v1", kind = "Namespace", metadata = { name = each.key } })
  ]

  images {
    name    = "example.com/web"
    new_tag = "1.4.2"
  }

  replicas {
    name  = "web"
    count = each.value
  }

  secret_generator {
    name     = "login"
    literals = ["PASSWORD=${var.password}"]
  }

  # Any object is then try(X.manifests[id], X.sensitive_manifests[id].manifest).
  hide_secrets = true
}

output "namespaces" {
  value = [for web in data.kustomization_overlay.web : one(web.ids_prio[0])]
}
