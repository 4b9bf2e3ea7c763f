//! The kustomization and Argo CD providers in one configuration.

use anyhow::Result;
use interlock_services::kube::ControlPlane;
use interlock_test::{Cli, both_clis, hcl};
use serde_json::json;

both_clis!(one_apply_installs_argo_cd_and_makes_its_first_application);

const APPLICATION: &str = r#"
metadata { name = "root" }
spec {
  destination { name = "local"; namespace = "shop" }
  source { repo_url = "http://127.0.0.1:1/demo.git"; path = "plain" }
}
depends_on = [kustomization_resource.argocd]"#;

fn one_apply_installs_argo_cd_and_makes_its_first_application(cli: Cli) -> Result<()> {
    let kube = ControlPlane::start()?;
    let mut ws = interlock_services::workspace(cli, &["argocd", "kustomization"])?;
    ws.env("TF_VAR_token", kube.token()?).env("TF_VAR_ca", kube.pem("ca.crt")?);
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "applications.argoproj.io"},
        "spec": {
            "group": "argoproj.io", "scope": "Namespaced",
            "names": {"kind": "Application", "plural": "applications"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": anything}}],
        },
    });
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "gitops"}});
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm", "namespace": "gitops"}});
    ws.write("argocd.json", json!([namespace, definition, settings]).to_string())?;
    // The address is unknown in the plan, as that of a cluster made in the same run is.
    ws.config(format!(
        r#"
        variable "token" {{}}
        variable "ca" {{}}
        resource "terraform_data" "cluster" {{ input = "{url}" }}
        provider "kustomization" {{ kubeconfig_path = "{kubeconfig}" }}
        resource "kustomization_resource" "argocd" {{
          count    = 3
          manifest = jsonencode(jsondecode(file("argocd.json"))[count.index])
        }}
        provider "argocd" {{
          core           = true
          core_namespace = "gitops"
          kubernetes {{
            host                   = terraform_data.cluster.output
            token                  = var.token
            cluster_ca_certificate = var.ca
          }}
        }}
        {application}"#,
        url = kube.url(),
        kubeconfig = kube.kubeconfig().display(),
        application = hcl::resource("argocd_application", "a", APPLICATION),
    ))?;
    ws.apply()?;
    let live = kube.api().get("/apis/argoproj.io/v1alpha1/namespaces/gitops/applications/root")?;
    assert_eq!(live["spec"]["source"]["path"], "plain");
    ws.expect_no_changes()
}
