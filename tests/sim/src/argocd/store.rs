//! Kubernetes' part: versioned projects, finalizers, and the cache that authentication reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::error::{Code, Error, Result, refuse};
use super::shape::{PROJECT, list, text};
use super::{Settings, validate};
use crate::Clock;
use crate::clock::rfc3339;
use crate::uuid::uuid;

pub const NAMESPACE: &str = "argocd";
/// What no update can change.
pub const SYSTEM_FIELDS: [&str; 6] = [
    "namespace",
    "uid",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

/// Each method is one atomic Kubernetes call. The server's calls make several, unlocked between.
pub struct Store {
    clock: Clock,
    settings: Arc<Mutex<Settings>>,
    projects: BTreeMap<String, Value>,
    version: u64,
    unseen: Vec<Unseen>,

    /// By project, how many more of the server's writes another writer will get ahead of.
    pub rivals: BTreeMap<String, usize>,
}

/// A write that has yet to reach the cache.
struct Unseen {
    name: String,
    before: Option<Value>,
    until: i64,
}

impl Store {
    pub fn new(clock: Clock, settings: Arc<Mutex<Settings>>) -> Self {
        let (projects, unseen, rivals) = Default::default();
        let mut store = Self { clock, settings, projects, version: 0, unseen, rivals };
        store.restore(json!({
            "metadata": {"name": "default"},
            "spec": {
                "sourceRepos": ["*"],
                "destinations": [{"server": "*", "namespace": "*"}],
                "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
            },
            "status": {},
        }));
        store
    }

    pub fn names(&self) -> Vec<String> {
        self.projects.keys().cloned().collect()
    }

    pub fn get(&self, name: &str) -> Result<Value> {
        if name.is_empty() {
            refuse!(Unknown, "resource name may not be empty");
        }
        let missing = || format!("appprojects.argoproj.io {name:?} not found");
        self.projects.get(name).cloned().ok_or_else(|| Code::NotFound.because(missing()))
    }

    pub fn cached(&self, name: &str) -> Option<&Value> {
        let now = self.clock.millis();
        let oldest = self.unseen.iter().find(|write| write.name == name && write.until > now);
        oldest.map_or_else(|| self.projects.get(name), |write| write.before.as_ref())
    }

    /// Stores a project as it is, and fills in only the metadata that it lacks.
    pub fn restore(&mut self, mut project: Value) -> Value {
        let given = text(&project["metadata"]["resourceVersion"]).parse().unwrap_or(0);
        self.version = self.version.max(given);
        let fresh = [
            ("namespace", json!(NAMESPACE)),
            ("uid", json!(uuid())),
            ("generation", json!(1)),
            ("creationTimestamp", json!(rfc3339(self.clock.now()))),
            ("resourceVersion", self.next_version()),
        ];
        for (field, value) in fresh {
            if project["metadata"][field].is_null() {
                project["metadata"][field] = value;
            }
        }
        self.set(text(&project["metadata"]["name"]), Some(project.clone()));
        project
    }

    pub fn create(&mut self, project: Value) -> Result<Value> {
        let mut project = admit(&project)?;
        let name = text(&project["metadata"]["name"]);
        if self.projects.contains_key(name) {
            refuse!(AlreadyExists, "appprojects.argoproj.io {name:?} already exists");
        }
        if let Some(metadata) = project["metadata"].as_object_mut() {
            metadata.retain(|key, _| key != "resourceVersion" && !SYSTEM_FIELDS.contains(&&**key));
        }
        Ok(self.restore(project))
    }

    /// Replaces the whole object, if it was read at the current version.
    pub fn update(&mut self, project: Value) -> Result<Value> {
        let mut new = admit(&project)?;
        let name = text(&project["metadata"]["name"]);
        let old = PROJECT.apply(&self.get(name)?, "AppProject")?;
        match &project["metadata"]["resourceVersion"] {
            Value::Null => refuse!(
                InvalidArgument,
                "appprojects.argoproj.io {name:?} is invalid: metadata.resourceVersion: \
                 Invalid value: 0: must be specified for an update"
            ),
            version if *version == old["metadata"]["resourceVersion"] => {}
            _ => return Err(Error::conflict(&format!("appprojects.argoproj.io {name:?}"))),
        }
        for field in SYSTEM_FIELDS {
            new["metadata"][field] = old["metadata"][field].clone();
        }
        let mut new = PROJECT.apply(&new, "AppProject")?;
        if new == old {
            return Ok(new);
        }
        // With no status subresource, a change of status is a new generation too.
        if new["spec"] != old["spec"] || new["status"] != old["status"] {
            next_generation(&mut new);
        }
        new["metadata"]["resourceVersion"] = self.next_version();
        let released = is_terminating(&new) && list(&new["metadata"]["finalizers"]).is_empty();
        self.set(name, (!released).then(|| new.clone()));
        Ok(new)
    }

    pub fn delete(&mut self, name: &str) -> Result<()> {
        let mut project = self.get(name)?;
        if list(&project["metadata"]["finalizers"]).is_empty() {
            self.set(name, None);
        } else if !is_terminating(&project) {
            project["metadata"]["deletionTimestamp"] = rfc3339(self.clock.now()).into();
            project["metadata"]["deletionGracePeriodSeconds"] = 0.into();
            project["metadata"]["resourceVersion"] = self.next_version();
            next_generation(&mut project);
            self.set(name, Some(project));
        }
        Ok(())
    }

    /// Lets a rival write, if one is waiting. It changes the version and nothing else.
    pub fn let_rival_in(&mut self, name: &str) {
        if let Some(left @ 1..) = self.rivals.get_mut(name) {
            *left -= 1;
            let version = self.next_version();
            if let Some(project) = self.projects.get_mut(name) {
                project["metadata"]["resourceVersion"] = version;
            }
        }
    }

    fn next_version(&mut self) -> Value {
        self.version += 1;
        self.version.to_string().into()
    }

    fn set(&mut self, name: &str, project: Option<Value>) {
        let before = match project {
            Some(project) => self.projects.insert(name.to_owned(), project),
            None => self.projects.remove(name),
        };
        let (now, lag) = (self.clock.millis(), self.settings.lock().cache_lag.as_millis() as i64);
        self.unseen.retain(|write| write.until > now);
        if lag > 0 {
            self.unseen.push(Unseen { name: name.to_owned(), before, until: now + lag });
        }
    }
}

fn admit(project: &Value) -> Result<Value> {
    let project = PROJECT.apply(project, "AppProject")?;
    if !["", NAMESPACE].contains(&text(&project["metadata"]["namespace"])) {
        refuse!(
            FailedPrecondition,
            "the namespace of the provided object does not match the namespace sent on the request"
        );
    }
    validate::for_kubernetes(&project)?;
    Ok(project)
}

pub fn is_terminating(project: &Value) -> bool {
    !project["metadata"]["deletionTimestamp"].is_null()
}

pub fn next_generation(project: &mut Value) {
    let generation = &mut project["metadata"]["generation"];
    *generation = (generation.as_i64().unwrap_or(0) + 1).into();
}
