//! Everything beside projects and accounts that the server and the controllers work on.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::config_maps::ConfigMaps;
use super::controller::Controllers;
use super::remote::Remote;
use super::resources::Resources;
use super::secrets::Secrets;
use super::{clusters, remote};
use crate::Clock;

/// Lock this before the project store, never after.
pub struct Objects {
    pub resources: Resources,
    pub secrets: Secrets,
    pub config_maps: ConfigMaps,
    pub remote: Remote,
    pub controllers: Controllers,
    /// Whether the cluster that Argo CD runs in is listed without being registered.
    pub in_cluster: bool,
    /// Applications, as `namespace/name`, that need a comparison although their spec is the same.
    pub outdated: BTreeSet<String>,
    /// The health that a test has chosen for an application.
    pub forced_health: BTreeMap<String, String>,
    /// The application that deployed each ConfigMap, by the ConfigMap's namespace and name.
    pub deployed: BTreeMap<(String, String), String>,
    /// Redis's part: by URL and project, when a repository was tested and what came of it.
    pub repository_states: BTreeMap<(String, String), (i64, Value)>,
    /// Redis's part: the `info` of each cluster, by address.
    pub cluster_info: BTreeMap<String, Value>,
}

impl Objects {
    pub fn new(clock: &Clock) -> Self {
        let mut secrets = Secrets::new(clock.clone());
        secrets.restore(&clusters::local_secret());
        let mut objects = Self {
            resources: Resources::new(clock.clone()),
            secrets,
            config_maps: ConfigMaps::default(),
            remote: Remote::default(),
            controllers: Controllers::Running,
            in_cluster: false,
            outdated: BTreeSet::new(),
            forced_health: BTreeMap::new(),
            deployed: BTreeMap::new(),
            repository_states: BTreeMap::new(),
            cluster_info: BTreeMap::new(),
        };
        clusters::note_connection(&mut objects, remote::CLUSTER_URL);
        objects
    }
}
