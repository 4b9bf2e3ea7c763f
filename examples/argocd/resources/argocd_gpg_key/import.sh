# The last 16 digits of the fingerprint.
terraform import argocd_gpg_key.releases 311AEA989F3D0B95
