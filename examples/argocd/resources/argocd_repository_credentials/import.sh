# Argo CD reveals only the user, so the next apply sends the rest.
terraform import argocd_repository_credentials.company https://git.example.com/
