resource "tanzu-mission-control_iam_policy" "editors" {
  scope {
    workspace {
      name = tanzu-mission-control_workspace.shop.name
    }
  }

  role_bindings {
    role = "workspace.edit"

    subjects {
      name = "developers"
      kind = "GROUP"
    }
  }
}
