# For an HTTPS certificate, write https/HOST.
terraform import argocd_repository_certificate.git ssh/ssh-ed25519/git.example.com
