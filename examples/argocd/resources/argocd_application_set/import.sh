# The name, and the namespace that holds the set.
terraform import argocd_application_set.shop shop:argocd
