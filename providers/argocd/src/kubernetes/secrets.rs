//! Clusters, repositories and credentials as the Secrets that hold them.

use interlock::mapping::BASE64;
use interlock::{Cx, Result};
use interlock_http::Url;
use interlock_kube::Method;
use serde_json::{Map, Value, json};

use super::{Core, unless_missing};
use crate::backend::{Edit, Registry, items, text};

const JSON: &str = "application/json";
const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
/// Marks a Secret that Argo CD made, and so may delete.
const MANAGED_BY: &str = "managed-by";
const MANAGER: &str = "argocd.argoproj.io";
/// The member in which an entry carries its Secret.
const SECRET: &str = "secret";

fn type_of(list: Registry) -> &'static str {
    match list {
        Registry::Clusters => "cluster",
        Registry::Repositories => "repository",
        _ => "repo-creds",
    }
}

/// The members that have another name in the Secret, each with that name.
fn renamed(list: Registry) -> &'static [(&'static str, &'static str)] {
    match list {
        Registry::Repositories => &[("repo", "url")],
        Registry::Credentials => &[
            ("azureServicePrincipalClientId", "azureServicePrincipalClientID"),
            ("azureServicePrincipalTenantId", "azureServicePrincipalTenantID"),
        ],
        _ => &[],
    }
}

/// The name that Argo CD would give the Secret.
fn secret_name(list: Registry, entry: &Value) -> String {
    let hash = |parts: &[&str]| {
        let bytes = parts.iter().flat_map(|part| text(&entry[*part]).bytes());
        bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    match list {
        Registry::Clusters => {
            let url = Url::parse(text(&entry["server"])).ok();
            let host = url.as_ref().and_then(Url::host_str).unwrap_or_default();
            let host = host.trim_matches(['[', ']']).replace(':', "-");
            format!("cluster-{host}-{}", hash(&["server"]))
        }
        Registry::Repositories => format!("repo-{}", hash(&["repo", "project"])),
        _ => format!("creds-{}", hash(&["url"])),
    }
}

fn without(map: &Value, key: &str) -> Value {
    let mut map = map.as_object().cloned().unwrap_or_default();
    map.remove(key);
    map.into()
}

fn entry_of(list: Registry, secret: &Value) -> Value {
    let metadata = &secret["metadata"];
    let mut entry = json!({
        SECRET: secret,
        "labels": without(&metadata["labels"], TYPE_LABEL),
        "annotations": without(&metadata["annotations"], MANAGED_BY),
    });
    for (key, encoded) in secret["data"].as_object().into_iter().flatten() {
        let value = (BASE64.from_api)(encoded.clone());
        let renamed = renamed(list).iter().find(|(_, stored)| stored == key);
        entry[renamed.map_or(key.as_str(), |(member, _)| member)] = match key.as_str() {
            _ if value == "" || key == SECRET => continue,
            "config" => serde_json::from_str(text(&value)).unwrap_or_default(),
            "namespaces" => text(&value).split(',').map(str::trim).collect(),
            _ => value,
        };
    }
    entry
}

fn store(list: Registry, secret: &mut Value, member: &str, value: &Value) {
    if matches!(member, "labels" | "annotations") {
        let reserved = if member == "labels" { TYPE_LABEL } else { MANAGED_BY };
        let mut map = value.as_object().cloned().unwrap_or_default();
        if let Some(kept) = secret["metadata"][member].get(reserved) {
            map.insert(reserved.into(), kept.clone());
        }
        secret["metadata"][member] = map.into();
        return;
    }
    let renamed = renamed(list).iter().find(|(name, _)| *name == member);
    let key = renamed.map_or(member, |(_, stored)| stored);
    let stored = match value {
        Value::Null | Value::Bool(false) => String::new(),
        zero if member == "depth" && zero == 0 => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(names) => names.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    };
    if stored.is_empty() {
        secret["data"] = without(&secret["data"], key);
    } else {
        secret["data"][key] = (BASE64.to_api)(stored.into());
    }
}

impl Core {
    pub(super) async fn secrets(&self, cx: &Cx, list: Registry) -> Result<Vec<Value>> {
        let selector = format!("{TYPE_LABEL}={}", type_of(list));
        let request = self.request(cx, Method::GET, &["secrets"]).await?;
        let secrets: Value = request.query("labelSelector", &selector).send(cx).await?.json()?;
        Ok(items(&secrets["items"]).iter().map(|secret| entry_of(list, secret)).collect())
    }

    pub(super) async fn create_secret(&self, cx: &Cx, list: Registry, entry: &Value) -> Result<()> {
        let mut secret = json!({ "metadata": {
            "name": secret_name(list, entry),
            "labels": { TYPE_LABEL: type_of(list) },
            "annotations": { MANAGED_BY: MANAGER },
        }});
        for (member, value) in entry.as_object().unwrap_or(&Map::new()) {
            store(list, &mut secret, member, value);
        }
        let request = self.request(cx, Method::POST, &["secrets"]).await?;
        request.body(JSON, &secret).send(cx).await.map(drop)
    }

    pub(super) async fn edit_secret(&self, cx: &Cx, list: Registry, edit: Edit<'_>) -> Result<()> {
        let mut secret = edit.live[SECRET].clone();
        for member in edit.changed.iter().filter(|member| *member != SECRET) {
            store(list, &mut secret, member, &edit.wanted[member]);
        }
        self.put_secret(cx, &secret).await
    }

    async fn put_secret(&self, cx: &Cx, secret: &Value) -> Result<()> {
        let path = ["secrets", text(&secret["metadata"]["name"])];
        self.request(cx, Method::PUT, &path).await?.body(JSON, secret).send(cx).await.map(drop)
    }

    /// As in Argo CD, a Secret that another tool made only loses its label.
    pub(super) async fn delete_secret(&self, cx: &Cx, live: &Value) -> Result<()> {
        let metadata = &live[SECRET]["metadata"];
        if metadata["annotations"][MANAGED_BY] != MANAGER {
            let mut secret = live[SECRET].clone();
            secret["metadata"]["labels"] = without(&metadata["labels"], TYPE_LABEL);
            return self.put_secret(cx, &secret).await;
        }
        let name = text(&metadata["name"]);
        let options =
            json!({ "preconditions": { "resourceVersion": metadata["resourceVersion"] } });
        let request = self.request(cx, Method::DELETE, &["secrets", name]).await?;
        unless_missing(request.body(JSON, &options).send(cx).await, name).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected names are those that Argo CD 3.4 gave.
    #[test]
    fn secrets_are_named_as_the_server_names_them() {
        let cluster = json!({ "server": "https://127.0.0.1:35613" });
        assert_eq!(secret_name(Registry::Clusters, &cluster), "cluster-127.0.0.1-1952899631");
        let scoped = json!({ "repo": "http://127.0.0.1:14248/git/demo.git", "project": "tenants" });
        assert_eq!(secret_name(Registry::Repositories, &scoped), "repo-637663805");
        let credentials = json!({ "url": "localhost:14248/registry" });
        assert_eq!(secret_name(Registry::Credentials, &credentials), "creds-84386273");
    }
}
