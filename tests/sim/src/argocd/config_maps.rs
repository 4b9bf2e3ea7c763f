//! The ConfigMaps of host keys, certificate chains and GPG keys.

use std::collections::BTreeMap;

use super::error::{Error, Result};
use super::replica::{Cluster, pause};

pub const KNOWN_HOSTS: &str = "argocd-ssh-known-hosts-cm";
pub const TLS_CERTIFICATES: &str = "argocd-tls-certs-cm";
pub const GPG_KEYS: &str = "argocd-gpg-keys-cm";

#[derive(Clone, Default)]
pub struct ConfigMap {
    version: u64,
    pub data: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct ConfigMaps(BTreeMap<String, ConfigMap>);

impl ConfigMaps {
    pub fn get(&self, name: &str) -> ConfigMap {
        self.0.get(name).cloned().unwrap_or_default()
    }

    pub fn replace(&mut self, name: &str, data: BTreeMap<String, String>) {
        let stored = self.0.entry(name.to_owned()).or_default();
        *stored = ConfigMap { version: stored.version + 1, data };
    }
}

pub fn read(cluster: &Cluster, name: &str) -> ConfigMap {
    cluster.objects.lock().config_maps.get(name)
}

/// Stores an edited copy, unless another call has written since it was read. Nothing retries.
pub async fn write(cluster: &Cluster, name: &str, edited: ConfigMap) -> Result<()> {
    if read(cluster, name).data == edited.data {
        return Ok(());
    }
    let delay = cluster.settings.lock().config_map_delay;
    pause(delay).await;
    let config_maps = &mut cluster.objects.lock().config_maps;
    if config_maps.get(name).version != edited.version {
        return Err(Error::conflict(&format!("configmaps {name:?}")));
    }
    config_maps.replace(name, edited.data);
    Ok(())
}
