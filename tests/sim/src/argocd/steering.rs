//! How a test sees and steers applications, the controllers and the hosts that they deploy with.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::controller::Controllers;
use super::remote::{Network, normalise};
use super::resources::{Key, Kind};
use super::{Application, Argocd};

impl Argocd {
    /// An application as it is stored.
    pub fn application(&self, namespace: &str, name: &str) -> Option<Value> {
        self.stored(&Key::new(Kind::Application, namespace, name))
    }

    /// An application set as it is stored.
    pub fn application_set(&self, namespace: &str, name: &str) -> Option<Value> {
        self.stored(&Key::new(Kind::Set, namespace, name))
    }

    /// Changes a stored application. A terminating one goes when its last finalizer does.
    pub fn edit_application(
        &self,
        namespace: &str,
        name: &str,
        change: impl FnOnce(&mut Value),
    ) -> Result<()> {
        self.edit(&Key::new(Kind::Application, namespace, name), change)
    }

    /// Changes a stored application set.
    pub fn edit_application_set(
        &self,
        namespace: &str,
        name: &str,
        change: impl FnOnce(&mut Value),
    ) -> Result<()> {
        self.edit(&Key::new(Kind::Set, namespace, name), change)
    }

    /// Adds or replaces an application that keeps its project from being deleted.
    pub fn add_application(&self, name: &str, application: Application) {
        let Application { project, repo, server, namespace } = application;
        let destination = json!({"server": server, "namespace": namespace});
        let spec =
            json!({"project": project, "source": {"repoURL": repo}, "destination": destination});
        let application = json!({"metadata": {"name": name}, "spec": spec});
        // Only a field of the wrong type is refused, and these are all text.
        let _ =
            self.replica.cluster.objects.lock().resources.restore(Kind::Application, &application);
    }

    /// Deletes an application of the server's namespace, or marks it if it has finalizers.
    pub fn remove_application(&self, name: &str) -> Result<()> {
        let key = Key::new(Kind::Application, "", name);
        Ok(self.replica.cluster.objects.lock().resources.delete(&key)?)
    }

    /// The Secrets of type `cluster`, `repository` or `repo-creds`, as `{metadata, data}` with the
    /// data as plain text.
    pub fn secrets(&self, kind: &str) -> Vec<Value> {
        self.replica.cluster.objects.lock().secrets.of_type(kind).cloned().collect()
    }

    /// The data of the ConfigMap of host keys, certificates or GPG keys.
    pub fn config_map(&self, name: &str) -> BTreeMap<String, String> {
        self.replica.cluster.objects.lock().config_maps.get(name).data
    }

    /// Stops the controllers: no status changes, no sync runs, no cascade ends and a read with
    /// `refresh` hangs.
    pub fn pause_controller(&self) {
        self.replica.cluster.objects.lock().controllers = Controllers::Paused;
    }

    /// Lets the controllers catch up and go on.
    pub fn resume_controller(&self) {
        self.replica.cluster.objects.lock().controllers = Controllers::Running;
    }

    /// Whether the controllers have nothing left to do.
    pub fn is_settled(&self) -> bool {
        self.replica.cluster.objects.lock().resources.queue.is_empty()
    }

    /// Makes an application report `health`, such as `Degraded`, or with none its true health.
    pub fn force_health(&self, namespace: &str, name: &str, health: Option<&str>) {
        let (mut objects, id) =
            (self.replica.cluster.objects.lock(), format!("{namespace}/{name}"));
        match health {
            Some(health) => objects.forced_health.insert(id.clone(), health.to_owned()),
            None => objects.forced_health.remove(&id),
        };
        objects.outdated.insert(id);
        objects.resources.enqueue(Key::new(Kind::Application, namespace, name));
    }

    /// Creates a namespace, to deploy to or, if it is called `team-*`, to hold applications.
    pub fn create_namespace(&self, name: &str) {
        self.replica.cluster.objects.lock().resources.namespaces.insert(name.to_owned());
    }

    /// Whether a sync has put this ConfigMap there. All clusters share their namespaces.
    pub fn is_deployed(&self, namespace: &str, config_map: &str) -> bool {
        let place = (namespace.to_owned(), config_map.to_owned());
        self.replica.cluster.objects.lock().deployed.contains_key(&place)
    }

    /// Sets the ConfigMaps of a folder or chart. Applications notice at their next comparison.
    pub fn commit(&self, folder: &str, config_maps: &[&str]) {
        let names = config_maps.iter().map(|&name| name.to_owned()).collect();
        self.replica.cluster.objects.lock().remote.folders.insert(folder.to_owned(), names);
    }

    /// Makes `url` answer as a copy of [`GIT_URL`](super::GIT_URL).
    pub fn serve_repository(&self, url: &str) {
        self.replica.cluster.objects.lock().remote.repositories.insert(normalise(url));
    }

    /// Makes a cluster answer at `url`, to any credentials.
    pub fn serve_cluster(&self, url: &str) {
        self.replica.cluster.objects.lock().remote.clusters.insert(url.to_owned());
    }

    /// Decides whether addresses that the simulator does not know answer too.
    pub fn set_network(&self, network: Network) {
        self.replica.cluster.objects.lock().remote.network = network;
    }

    /// Lists `https://kubernetes.default.svc` as `in-cluster`, as a default installation does.
    pub fn enable_in_cluster(&self) {
        self.replica.cluster.objects.lock().in_cluster = true;
    }

    fn stored(&self, key: &Key) -> Option<Value> {
        self.replica.cluster.objects.lock().resources.get(key).ok()
    }

    fn edit(&self, key: &Key, change: impl FnOnce(&mut Value)) -> Result<()> {
        let resources = &mut self.replica.cluster.objects.lock().resources;
        let mut object = resources.get(key)?;
        change(&mut object);
        resources.update(key.kind, &object)?;
        Ok(())
    }
}
