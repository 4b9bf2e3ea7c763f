//! Applications and what they are deployed with, on either backend.

use anyhow::{Result, ensure};
use interlock_services::argocd::{NAMESPACE, Store};
use interlock_sim::argocd as sim;
use serde_json::{Value, json};

use super::{Argo, Backend, unique};

/// A cluster that the server can reach and has not been told about.
pub struct SpareCluster {
    pub url: String,
    pub token: String,
    pub ca_pem: String,
}

impl Argo {
    /// A repository. Its folder `plain` has the ConfigMap `demo`, `two` has `demo` and `extra`, and
    /// `broken` renders but fails to sync.
    pub fn git_url(&self) -> String {
        match &self.backend {
            Backend::Simulated(_) => sim::GIT_URL.to_owned(),
            Backend::Real { server, .. } => server.git_url(),
        }
    }

    /// The same repository, for the user `git` with the password `not-a-secret`.
    pub fn private_git_url(&self) -> String {
        match &self.backend {
            Backend::Simulated(_) => sim::PRIVATE_GIT_URL.to_owned(),
            Backend::Real { server, .. } => server.private_git_url(),
        }
    }

    /// The address of the cluster `local`.
    pub fn cluster_url(&self) -> String {
        match &self.backend {
            Backend::Simulated(_) => sim::CLUSTER_URL.to_owned(),
            Backend::Real { server, .. } => server.kube().url(),
        }
    }

    /// There is only one, so a test that registers it must be [`Self::exclusive`].
    pub fn spare_cluster(&self) -> SpareCluster {
        let (url, token, ca_pem) = match &self.backend {
            Backend::Simulated(_) => (sim::SPARE_CLUSTER_URL, sim::CLUSTER_TOKEN, sim::CLUSTER_CA),
            Backend::Real { server, .. } => server.spare_cluster(),
        };
        SpareCluster { url: url.to_owned(), token: token.to_owned(), ca_pem: ca_pem.to_owned() }
    }

    /// Creates a namespace with a [`unique`] name. One whose stem starts with `team-` may hold
    /// applications and sets.
    pub fn namespace(&self, stem: &str) -> Result<String> {
        let name = unique(stem);
        match &self.backend {
            Backend::Simulated(sim) => sim.create_namespace(&name),
            Backend::Real { server, .. } => server.store().create_namespace(&name)?,
        }
        Ok(name)
    }

    /// The Kubernetes of a real server.
    pub fn store(&self) -> Option<Store<'_>> {
        match &self.backend {
            Backend::Simulated(_) => None,
            Backend::Real { server, .. } => Some(server.store()),
        }
    }

    pub fn is_deployed(&self, namespace: &str, config_map: &str) -> Result<bool> {
        match &self.backend {
            Backend::Simulated(sim) => Ok(sim.is_deployed(namespace, config_map)),
            Backend::Real { server, .. } => {
                Ok(server.store().config_map(namespace, config_map)?.is_some())
            }
        }
    }

    /// An application of the server's namespace, as it is stored.
    pub fn application(&self, name: &str) -> Result<Option<Value>> {
        self.application_in(NAMESPACE, name)
    }

    pub fn application_in(&self, namespace: &str, name: &str) -> Result<Option<Value>> {
        match &self.backend {
            Backend::Simulated(sim) => Ok(sim.application(namespace, name)),
            Backend::Real { server, .. } => server.store().find("applications", namespace, name),
        }
    }

    /// An application set of the server's namespace, as it is stored.
    pub fn application_set(&self, name: &str) -> Result<Option<Value>> {
        match &self.backend {
            Backend::Simulated(sim) => Ok(sim.application_set(NAMESPACE, name)),
            Backend::Real { server, .. } => server.store().find("applicationsets", NAMESPACE, name),
        }
    }

    /// The Secrets of type `cluster` (that of `local` among them), `repository` or `repo-creds`, as
    /// `{metadata, data}` with the data as plain text.
    pub fn stored_secrets(&self, kind: &str) -> Result<Vec<Value>> {
        ensure!(
            ["cluster", "repository", "repo-creds"].contains(&kind),
            "no Secret has type {kind}"
        );
        match &self.backend {
            Backend::Simulated(sim) => Ok(sim.secrets(kind)),
            Backend::Real { server, .. } => server.store().secrets(kind),
        }
    }

    /// Stores recorded objects with the projects that they need, and waits for the server's caches.
    pub(super) fn restore_in(&self, store: Store, objects: &Value) -> Result<()> {
        for application in list(&objects["applications"]) {
            let project = application["spec"]["project"].as_str().unwrap_or("default");
            if store.find("appprojects", NAMESPACE, project)?.is_none() {
                store.restore(&json!({"projects": [sim::open_project(project)]}))?;
            }
        }
        store.restore(objects)?;
        for (plural, parameter) in
            [("applications", "appNamespace"), ("applicationsets", "appsetNamespace")]
        {
            // A set's controller may delete its applications, since our repository is not the recorded one.
            for object in list(&objects[plural]).iter().filter(|object| !is_generated(object)) {
                let [name, namespace] =
                    ["name", "namespace"].map(|field| text(&object["metadata"][field]));
                let path = format!("/api/v1/{plural}/{name}?{parameter}={namespace}");
                self.eventually(&path, || Ok(self.api.send("GET", &path, None)?.status == 200))?;
            }
        }
        let is_cached = |key: &&str| !objects[key].is_null();
        if ["secrets", "configmaps"].iter().any(is_cached) {
            self.await_caches(store)
        } else {
            Ok(())
        }
    }

    /// Waits until the server lists as many objects as Kubernetes has.
    pub(super) fn await_caches(&self, store: Store) -> Result<()> {
        let data = |name: &str| {
            anyhow::Ok(store.config_map(NAMESPACE, name)?.unwrap_or_default()["data"].take())
        };
        let hosts = text(&data("argocd-ssh-known-hosts-cm")?["ssh_known_hosts"]).lines().count();
        let chains = data("argocd-tls-certs-cm")?.to_string().matches("BEGIN CERTIFICATE").count();
        for (route, count) in [
            ("clusters", store.secrets("cluster")?.len()),
            ("repositories", store.secrets("repository")?.len()),
            ("repocreds", store.secrets("repo-creds")?.len()),
            ("certificates", hosts + chains),
            ("gpgkeys", data("argocd-gpg-keys-cm")?.as_object().map_or(0, |keys| keys.len())),
        ] {
            self.expect_listed(route, count)?;
        }
        Ok(())
    }

    pub fn expect_listed(&self, route: &str, count: usize) -> Result<()> {
        self.eventually(&format!("{count} {route}"), || {
            Ok(list(&self.api.get(&format!("/api/v1/{route}"))?["items"]).len() == count)
        })
    }
}

pub(super) fn is_generated(application: &Value) -> bool {
    !application["metadata"]["ownerReferences"].is_null()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
