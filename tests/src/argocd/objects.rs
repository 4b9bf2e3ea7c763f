//! What must be in a cluster before `argocd-server` starts.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{NAMESPACE, Settings};
use crate::kube::ControlPlane;

const KINDS: [&str; 3] = ["AppProject", "Application", "ApplicationSet"];

pub(super) fn install(kube: &mut ControlPlane, settings: &Settings) -> Result<()> {
    let api = kube.api().clone();
    api.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": NAMESPACE}}))?;
    for kind in KINDS {
        let plural = kind.to_lowercase() + "s";
        let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        api.call("POST", definitions, &definition(kind, &plural))?;
        let objects = format!("/apis/argoproj.io/v1alpha1/{plural}");
        kube.daemons.wait_for(&objects, || api.get(&objects))?;
    }

    let (mut accounts, mut policy) = (Map::new(), String::new());
    for account in &settings.accounts {
        accounts.insert(format!("accounts.{}", account.name), "apiKey, login".into());
        if account.admin {
            policy += &format!("g, {}, role:admin\n", account.name);
        }
    }
    let secrets: Map<_, _> =
        settings.signing_key.iter().map(|key| ("server.secretkey".into(), json!(key))).collect();
    for (plural, name, field, data) in [
        ("configmaps", "argocd-cm", "data", json!(accounts)),
        ("configmaps", "argocd-rbac-cm", "data", json!({"policy.csv": policy})),
        ("secrets", "argocd-secret", "stringData", json!(secrets)),
    ] {
        // The server watches only objects with this label.
        let metadata = json!({"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}});
        let path = format!("/api/v1/namespaces/{NAMESPACE}/{plural}");
        api.call("POST", &path, &json!({"metadata": metadata, field: data}))?;
    }
    Ok(())
}

/// A definition that accepts any object. The server validates projects itself.
fn definition(kind: &str, plural: &str) -> Value {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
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
            }],
        },
    })
}
