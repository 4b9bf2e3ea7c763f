# account:id. The server does not keep the JWT, so jwt stays null.
terraform import argocd_account_token.monitor deploy:TOKEN_ID
