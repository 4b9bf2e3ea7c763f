//! Loads recorded objects.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::applications::admission::{project_name, sources};
use super::objects::Objects;
use super::resources::{Key, Kind};
use super::shape::{list, text};
use super::{Argocd, clusters};

impl Argocd {
    /// Loads an `objects.json`. Each of its keys is optional:
    ///
    /// - `projects`, `applications` and `applicationsets` are lists of objects, which keep their
    ///   `uid`, `resourceVersion`, `generation` and status until something writes to them;
    /// - `secrets` is a list of Secrets with `stringData`;
    /// - `configmaps` has each ConfigMap's data, and `account_tokens` each account's tokens, by name.
    ///
    /// What the objects rely on appears with them: an application's project and folders, and a
    /// cluster that answers at a Secret's address.
    pub fn seed(&self, recorded: &Value) -> Result<()> {
        ensure!(recorded.is_object(), "{recorded} is not an object");
        let cluster = &self.replica.cluster;
        for project in list(&recorded["projects"]) {
            ensure!(!text(&project["metadata"]["name"]).is_empty(), "no name: {project}");
            cluster.store.lock().restore(project.clone());
        }
        for (name, tokens) in recorded["account_tokens"].as_object().into_iter().flatten() {
            let tokens = serde_json::from_value(tokens.clone())?;
            self.edit_account(name, |account| account.tokens = tokens)?;
        }
        let mut objects = cluster.objects.lock();
        for set in list(&recorded["applicationsets"]) {
            objects.resources.restore(Kind::Set, set)?;
        }
        for application in list(&recorded["applications"]) {
            let project = project_name(application);
            if self.project(project).is_none() {
                self.create_project(open_project(project))?;
            }
            objects.resources.restore(Kind::Application, application)?;
            restore_workload(&mut objects, application);
        }
        for secret in list(&recorded["secrets"]) {
            objects.secrets.restore(secret);
            if let Some(server) = secret["stringData"]["server"].as_str() {
                objects.remote.clusters.insert(server.to_owned());
                clusters::note_connection(&mut objects, server);
            }
        }
        for (name, data) in recorded["configmaps"].as_object().into_iter().flatten() {
            let data = serde_json::from_value(data.clone()).with_context(|| name.clone())?;
            objects.config_maps.replace(name, data);
        }
        Ok(())
    }
}

/// A project that allows every source and destination, and applications in `team-*`.
pub fn open_project(name: &str) -> Value {
    json!({
        "metadata": {"name": name},
        "spec": {
            "sourceRepos": ["*"],
            "sourceNamespaces": ["team-*"],
            "destinations": [{"server": "*", "namespace": "*"}],
        },
    })
}

/// Infers the repository's content and what is deployed from an application's status.
fn restore_workload(objects: &mut Objects, application: &Value) {
    let key = Key::of(Kind::Application, application);
    let mut names = Vec::new();
    for resource in list(&application["status"]["resources"]) {
        let [namespace, name] =
            ["namespace", "name"].map(|field| text(&resource[field]).to_owned());
        names.push(name.clone());
        if resource["status"] == "Synced" {
            objects.resources.namespaces.insert(namespace.clone());
            objects.deployed.insert((namespace, name), format!("{}/{}", key.namespace, key.name));
        }
    }
    for source in sources(&application["spec"]) {
        if let Some(folder) = source["chart"].as_str().or(source["path"].as_str()) {
            let content = std::mem::take(&mut names);
            objects.remote.folders.entry(folder.to_owned()).or_insert(content);
        }
    }
}
