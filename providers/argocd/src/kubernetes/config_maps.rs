//! Certificates and GPG keys as texts in their ConfigMaps.

use interlock::mapping::BASE64;
use interlock::{Cx, Result};
use interlock_kube::Method;
use serde_json::{Map, Value, json};

use super::{Core, unless_missing};
use crate::backend::{Registry, text};
use crate::keys::{openpgp, ssh, tls};

const HOST_KEYS: &str = "argocd-ssh-known-hosts-cm";
const KNOWN_HOSTS: &str = "ssh_known_hosts";
const CHAINS: &str = "argocd-tls-certs-cm";
const GPG_KEYS: &str = "argocd-gpg-keys-cm";

type Data = Map<String, Value>;

/// The host, the type and the key in a line of `known_hosts`.
fn host_key(line: &str) -> Option<[&str; 3]> {
    let mut words = line.split_whitespace();
    let host = words.next().filter(|host| !host.starts_with(['#', '@']))?;
    Some([host, words.next()?, words.next()?])
}

impl Core {
    async fn config_map(&self, cx: &Cx, name: &str) -> Result<Option<Value>> {
        let request = self.request(cx, Method::GET, &["configmaps", name]).await?;
        unless_missing(request.send(cx).await, name)
    }

    async fn data(&self, cx: &Cx, name: &str) -> Result<Data> {
        let config_map = self.config_map(cx, name).await?.unwrap_or_default();
        Ok(config_map["data"].as_object().cloned().unwrap_or_default())
    }

    pub(super) async fn certificates(&self, cx: &Cx) -> Result<Vec<Value>> {
        let mut entries = Vec::new();
        let known_hosts = self.data(cx, HOST_KEYS).await?.remove(KNOWN_HOSTS).unwrap_or_default();
        for [host, subtype, key] in text(&known_hosts).lines().filter_map(host_key) {
            entries.push(json!({
                "serverName": host, "certType": "ssh", "certSubType": subtype,
                "certInfo": ssh::fingerprint(key),
            }));
        }
        for (host, chain) in self.data(cx, CHAINS).await? {
            let described = tls::describe(text(&chain));
            entries.push(json!({
                "serverName": host, "certType": "https", "certSubType": described.algorithm,
                "certInfo": described.subject, "certData": (BASE64.to_api)(chain),
            }));
        }
        Ok(entries)
    }

    pub(super) async fn gpg_keys(&self, cx: &Cx) -> Result<Vec<Value>> {
        let describe = |(id, armored): (String, Value)| {
            let key = openpgp::parse(text(&armored)).unwrap_or_default();
            json!({
                "keyID": id, "fingerprint": key.fingerprint, "owner": key.owner,
                "subType": key.algorithm, "trust": "unknown",
            })
        };
        Ok(self.data(cx, GPG_KEYS).await?.into_iter().map(describe).collect())
    }

    pub async fn gpg_key(&self, cx: &Cx, id: &str) -> Result<Value> {
        Ok(self.data(cx, GPG_KEYS).await?.remove(id).unwrap_or_default())
    }

    pub(super) async fn put_text(&self, cx: &Cx, list: Registry, entry: &Value) -> Result<()> {
        let stored = match list {
            Registry::GpgKeys => entry["keyData"].clone(),
            _ => (BASE64.from_api)(entry["certData"].clone()),
        };
        self.set_text(cx, list, entry, Some(text(&stored))).await
    }

    pub(super) async fn remove_text(&self, cx: &Cx, list: Registry, live: &Value) -> Result<()> {
        self.set_text(cx, list, live, None).await
    }

    async fn set_text(&self, cx: &Cx, list: Registry, at: &Value, new: Option<&str>) -> Result<()> {
        let host = text(&at["serverName"]);
        let (name, key) = match list {
            Registry::GpgKeys => (GPG_KEYS, text(&at["keyID"])),
            _ if at["certType"] == "https" => (CHAINS, host),
            _ => (HOST_KEYS, KNOWN_HOSTS),
        };
        let _turn = cx.lock(name).await?;
        let Some(live) = self.config_map(cx, name).await? else {
            interlock::bail!("Argo CD's ConfigMap {name} is missing; install it again");
        };
        let mut new = new.map(str::to_owned);
        if name == HOST_KEYS {
            let subtype = text(&at["certSubType"]);
            let is_ours = |line: &str| host_key(line).is_some_and(|it| it[..2] == [host, subtype]);
            let others = text(&live["data"][key]).lines().filter(|line| !is_ours(line));
            let ours = new.map(|key| format!("{host} {subtype} {}", key.trim()));
            new = Some(others.chain(ours.as_deref()).map(|line| format!("{line}\n")).collect());
        }
        let metadata = json!({ "resourceVersion": live["metadata"]["resourceVersion"] });
        let patch = json!({ "metadata": metadata, "data": { key: new } });
        let request = self.request(cx, Method::PATCH, &["configmaps", name]).await?;
        request.body("application/merge-patch+json", &patch).send(cx).await.map(drop)
    }
}
