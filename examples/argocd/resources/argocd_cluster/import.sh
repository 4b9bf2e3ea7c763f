# Argo CD reveals no credentials, so the next apply sends those of the configuration.
terraform import argocd_cluster.north https://north.example.com:6443
