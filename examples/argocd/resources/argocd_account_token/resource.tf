# The account needs the apiKey capability. An apply renews the token once it is a week old.
resource "argocd_account_token" "release" {
  account     = "deploy"
  expires_in  = "720h"
  renew_after = "168h"
}

# Never expires.
resource "argocd_account_token" "monitor" {
  account = "deploy"
}
