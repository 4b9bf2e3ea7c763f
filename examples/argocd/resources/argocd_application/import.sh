# The name, and the namespace that holds the application.
terraform import argocd_application.shop shop:argocd
