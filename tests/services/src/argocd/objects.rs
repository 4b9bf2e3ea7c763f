//! What Argo CD's manifests put in a cluster, apart from its workloads.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::{NAMESPACE, Settings};
use crate::kube::ControlPlane;

/// The variable that names a folder with Argo CD's three `*-crd.yaml` files.
pub const CRDS: &str = "ARGOCD_CRDS";

const KINDS: [&str; 3] = ["AppProject", "Application", "ApplicationSet"];

/// Creates the namespace, the three definitions, and the ConfigMaps and Secret of an installation.
/// It needs no Argo CD program and starts none, so there is no project `default` and no status.
///
/// The definitions accept any object, unless [`CRDS`] names the real ones.
pub fn install(kube: &ControlPlane, settings: &Settings) -> Result<()> {
    let api = kube.api();
    api.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": NAMESPACE}}))?;
    for kind in KINDS {
        define(kube, kind)?;
    }

    // Without this, Argo CD would dial `kubernetes.default.svc`.
    let mut general = Map::from_iter([("cluster.inClusterEnabled".to_owned(), json!("false"))]);
    let mut policy = String::new();
    for account in &settings.accounts {
        general.insert(format!("accounts.{}", account.name), "apiKey, login".into());
        if account.admin {
            policy += &format!("g, {}, role:admin\n", account.name);
        }
    }
    let secrets: Map<_, _> =
        settings.signing_key.iter().map(|key| ("server.secretkey".into(), json!(key))).collect();
    for (plural, name, field, data) in [
        ("configmaps", "argocd-cm", "data", json!(general)),
        ("configmaps", "argocd-rbac-cm", "data", json!({"policy.csv": policy})),
        ("configmaps", "argocd-ssh-known-hosts-cm", "data", json!({"ssh_known_hosts": ""})),
        ("configmaps", "argocd-tls-certs-cm", "data", json!({})),
        ("configmaps", "argocd-gpg-keys-cm", "data", json!({})),
        ("secrets", "argocd-secret", "stringData", json!(secrets)),
    ] {
        // The server watches only objects with the second label.
        let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"});
        let path = format!("/api/v1/namespaces/{NAMESPACE}/{plural}");
        api.call(
            "POST",
            &path,
            &json!({"metadata": {"name": name, "labels": labels}, field: data}),
        )?;
    }
    Ok(())
}

fn define(kube: &ControlPlane, kind: &str) -> Result<()> {
    let singular = kind.to_lowercase();
    if let Some(folder) = real_definitions()? {
        let file = folder.join(format!("{singular}-crd.yaml"));
        // The definition of sets is too large for `apply`.
        kube.kubectl(&["create", "--validate=false", "--filename", &file.to_string_lossy()])?;
    } else {
        let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        kube.api().call("POST", definitions, &permissive(kind, &format!("{singular}s")))?;
    }
    let objects = format!("/apis/argoproj.io/v1alpha1/{singular}s");
    interlock_test::poll_until(&objects, || {
        Ok(kube.api().send("GET", &objects, None)?.status == 200)
    })
}

fn real_definitions() -> Result<Option<PathBuf>> {
    let Some(folder) = env::var_os(CRDS).filter(|path| !path.is_empty()) else { return Ok(None) };
    let folder = path::absolute(folder)?;
    ensure!(folder.is_dir(), "{CRDS} names {}, not a folder", folder.display());
    Ok(Some(folder))
}

fn permissive(kind: &str, plural: &str) -> Value {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    // As in the real definitions, only a set's status is written separately.
    let subresources = if kind == "ApplicationSet" { json!({"status": {}}) } else { json!({}) };
    json!({
        "metadata": {"name": format!("{plural}.argoproj.io")},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": "v1alpha1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": anything},
                "subresources": subresources,
            }],
        },
    })
}
