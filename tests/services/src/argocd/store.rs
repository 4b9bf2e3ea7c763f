//! Argo CD's objects in Kubernetes, seen and changed behind the server's back.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_test::poll_until;
use serde_json::{Map, Value, json};

use super::NAMESPACE;
use crate::Rest;
use crate::kube::ControlPlane;

const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
const LOCAL_SECRET: &str = "cluster-local";
const GROUP: &str = "/apis/argoproj.io/v1alpha1";

/// A view of a control plane on which [`install`](super::install) has run.
#[derive(Clone, Copy, Debug)]
pub struct Store<'a>(pub &'a ControlPlane);

impl Store<'_> {
    /// An object of `applications`, `applicationsets` or `appprojects`.
    pub fn find(self, plural: &str, namespace: &str, name: &str) -> Result<Option<Value>> {
        self.optional(&format!("{GROUP}/namespaces/{namespace}/{plural}/{name}"))
    }

    /// Any ConfigMap.
    pub fn config_map(self, namespace: &str, name: &str) -> Result<Option<Value>> {
        self.optional(&format!("/api/v1/namespaces/{namespace}/configmaps/{name}"))
    }

    /// The Secrets of type `cluster`, `repository` or `repo-creds`, as `{metadata, data}` with the
    /// data as plain text.
    pub fn secrets(self, kind: &str) -> Result<Vec<Value>> {
        let path = format!("{}?labelSelector={TYPE_LABEL}%3D{kind}", own("secrets"));
        let readable = |secret: &Value| {
            let mut data = Map::new();
            for (key, value) in secret["data"].as_object().into_iter().flatten() {
                let bytes = BASE64_STANDARD.decode(text(value))?;
                data.insert(key.clone(), String::from_utf8(bytes)?.into());
            }
            Ok(json!({"metadata": secret["metadata"], "data": data}))
        };
        list(&self.api().get(&path)?["items"]).iter().map(readable).collect()
    }

    /// Creates a namespace, unless it exists.
    pub fn create_namespace(self, name: &str) -> Result<()> {
        if self.optional(&format!("/api/v1/namespaces/{name}"))?.is_none() {
            self.api().call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        }
        Ok(())
    }

    /// Registers the control plane as the cluster `local`.
    pub fn register_local_cluster(self) -> Result<()> {
        let tls = json!({"caData": BASE64_STANDARD.encode(self.0.pem("ca.crt")?)});
        let config = json!({"bearerToken": self.0.token()?, "tlsClientConfig": tls});
        let secret = json!({
            "metadata": {"name": LOCAL_SECRET, "labels": {TYPE_LABEL: "cluster"}},
            "stringData": {"name": "local", "server": self.0.url(), "config": config.to_string()},
        });
        self.api().call("POST", &own("secrets"), &secret).map(drop)
    }

    /// Stores the `projects`, `applicationsets`, `applications`, `secrets` and `configmaps` of an
    /// `objects.json`, in the place of any with the same names. Kubernetes gives each a new `uid`.
    pub fn restore(self, objects: &Value) -> Result<()> {
        for project in list(&objects["projects"]) {
            self.replace("appprojects", project)?;
        }
        // Were a set first, its controller could create these before we do.
        for application in list(&objects["applications"]) {
            let mut unowned = application.clone();
            unowned["metadata"]["ownerReferences"] = Value::Null;
            self.replace("applications", &unowned)?;
        }
        for set in list(&objects["applicationsets"]) {
            let stored = self.replace("applicationsets", set)?;
            for application in list(&objects["applications"]) {
                let mut owner = application["metadata"]["ownerReferences"][0].clone();
                if owner["uid"] == set["metadata"]["uid"] {
                    owner["uid"] = stored["metadata"]["uid"].clone();
                    let patch = json!({"metadata": {"ownerReferences": [owner]}});
                    self.api().call("PATCH", &path_of("applications", application), &patch)?;
                }
            }
        }
        for secret in list(&objects["secrets"]) {
            self.api().send("DELETE", &own(&format!("secrets/{}", name_of(secret))), None)?;
            self.api().call("POST", &own("secrets"), &unversioned(secret))?;
        }
        for (name, data) in objects["configmaps"].as_object().into_iter().flatten() {
            let path = own(&format!("configmaps/{name}"));
            let mut config_map = self.api().get(&path)?;
            config_map["data"] = data.clone();
            self.api().call("PUT", &path, &config_map)?;
        }
        Ok(())
    }

    /// Removes every set, application, repository, credential, certificate and GPG key, and every
    /// cluster but `local`. What the applications deployed stays.
    pub fn clear(self) -> Result<()> {
        for plural in ["applicationsets", "applications"] {
            // A controller that is behind can create one more, or put a finalizer back.
            poll_until(&format!("the {plural} to go"), || {
                let left = self.api().get(&format!("{GROUP}/{plural}"))?;
                list(&left["items"]).iter().try_for_each(|object| self.remove(plural, object))?;
                Ok(list(&left["items"]).is_empty())
            })?;
        }
        let selected =
            format!("?labelSelector={TYPE_LABEL}&fieldSelector=metadata.name!%3D{LOCAL_SECRET}");
        self.api().delete(&own(&format!("secrets{selected}")))?;
        self.restore(&json!({"configmaps": {
            "argocd-ssh-known-hosts-cm": {"ssh_known_hosts": ""},
            "argocd-tls-certs-cm": {},
            "argocd-gpg-keys-cm": {},
        }}))
    }

    fn api(&self) -> &Rest {
        self.0.api()
    }

    fn optional(self, path: &str) -> Result<Option<Value>> {
        let reply = self.api().send("GET", path, None)?;
        if reply.status == 404 { Ok(None) } else { reply.ok().map(Some) }
    }

    /// Deletes an object without waiting for its finalizers. It may have gone already.
    fn remove(self, plural: &str, object: &Value) -> Result<()> {
        let path = path_of(plural, object);
        self.api().send("DELETE", &path, None)?;
        self.api().send("PATCH", &path, Some(&json!({"metadata": {"finalizers": null}}))).map(drop)
    }

    fn replace(self, plural: &str, object: &Value) -> Result<Value> {
        self.create_namespace(namespace_of(object))?;
        self.remove(plural, object)?;
        let mut object = unversioned(object);
        if plural == "appprojects" {
            object["apiVersion"] = "argoproj.io/v1alpha1".into();
            object["kind"] = "AppProject".into();
        }
        let collection = format!("{GROUP}/namespaces/{}/{plural}", namespace_of(&object));
        self.api().call("POST", &collection, &object).with_context(|| name_of(&object).to_owned())
    }
}

/// A path below Argo CD's namespace in the core API.
fn own(rest: &str) -> String {
    format!("/api/v1/namespaces/{NAMESPACE}/{rest}")
}

fn path_of(plural: &str, object: &Value) -> String {
    format!("{GROUP}/namespaces/{}/{plural}/{}", namespace_of(object), name_of(object))
}

fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn namespace_of(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().unwrap_or(NAMESPACE)
}

fn unversioned(object: &Value) -> Value {
    let mut object = object.clone();
    object["metadata"]["resourceVersion"] = Value::Null;
    object
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
