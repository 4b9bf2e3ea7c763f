# A project is imported by its name.
terraform import argocd_project.shop shop
