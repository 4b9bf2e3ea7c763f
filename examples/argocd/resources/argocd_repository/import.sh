# For a repository of one project, write 'URL|PROJECT'.
terraform import argocd_repository.shop https://git.example.com/shop.git
