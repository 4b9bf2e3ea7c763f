# project:role:id. The server does not keep the JWT, so jwt stays null.
terraform import argocd_project_token.dashboard billing:ci:TOKEN_ID
