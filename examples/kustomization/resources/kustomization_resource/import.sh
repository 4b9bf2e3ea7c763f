# GROUP/KIND/NAMESPACE/NAME, with _ for no group or no namespace.
terraform import 'kustomization_resource.main["apps/Deployment/staging/web"]' apps/Deployment/staging/web
