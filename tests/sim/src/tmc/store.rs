//! Everything that the service holds.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::auth::Sessions;
use super::error::{Error, Result};
use super::phases::Life;
use super::{CREATOR_LABEL, Kind, ORG_ID, Outcome, Settings, USERNAME, gitops, policies};
use crate::Clock;
use crate::clock::rfc3339;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn take(object: &mut Value, member: &str) -> Value {
    object.as_object_mut().and_then(|members| members.remove(member)).unwrap_or_default()
}

pub fn millis(time: Duration) -> i64 {
    time.as_millis().min(1 << 50) as i64
}

/// A `fullName`. The parts that a kind lacks are empty.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub kind: Kind,
    pub name: String,
    pub management_cluster: String,
    pub provisioner: String,
    pub cluster: String,
    pub group: String,
    pub namespace: String,
}

impl Key {
    pub fn new(kind: Kind, full_name: &Value) -> Self {
        let part = |name: &str| text(&full_name[name]).to_owned();
        Self {
            kind,
            name: part("name"),
            management_cluster: part("managementClusterName"),
            provisioner: part("provisionerName"),
            cluster: part(if kind == Kind::Pool {
                "tanzuKubernetesClusterName"
            } else {
                "clusterName"
            }),
            group: part("clusterGroupName"),
            namespace: part("namespaceName"),
        }
    }

    /// The cluster or group that it is in, or nothing.
    pub fn owner(&self) -> &str {
        if self.cluster.is_empty() { &self.group } else { &self.cluster }
    }

    pub fn same_provisioner(&self, other: &Self) -> bool {
        self.management_cluster == other.management_cluster && self.provisioner == other.provisioner
    }

    fn owns(&self, other: &Self) -> bool {
        match self.kind {
            Kind::Group => other.group == self.name,
            Kind::Cluster | Kind::Attached => {
                other.cluster == self.name && self.same_provisioner(other)
            }
            _ => false,
        }
    }

    /// The namespace that it is in.
    pub fn of_namespace(&self) -> Self {
        let name = self.namespace.clone();
        Self { kind: Kind::Namespace, name, namespace: String::new(), ..self.clone() }
    }

    fn path(&self) -> String {
        format!("{}/{}", self.owner(), self.name)
    }
}

pub struct Record {
    pub key: Key,
    pub object: Value,
    pub life: Life,
    /// A recorded reply of the kubeconfig route.
    pub kubeconfig: Option<Value>,
}

impl Record {
    pub fn raise_version(&mut self) {
        raise(&mut self.object["meta"]["resourceVersion"]);
    }
}

/// Adds one to a counter such as `7` or `7:1000`.
fn raise(counter: &mut Value) {
    let old = text(counter);
    let (number, rest) = old.split_at(old.find(':').unwrap_or(old.len()));
    *counter = format!("{}{rest}", number.parse::<u64>().unwrap_or_default() + 1).into();
}

#[derive(Default)]
pub struct Store {
    pub clock: Clock,
    pub settings: Settings,
    pub sessions: Sessions,
    /// Oldest first.
    pub records: Vec<Record>,
    pub outcomes: BTreeMap<String, Outcome>,
    pub pool_refusals: BTreeMap<String, usize>,
    /// Until when a deleted namespace keeps each workspace in use.
    pub workspaces_in_use: BTreeMap<String, i64>,
    /// When the last PATCH of each scope's policy ends.
    pub patches_end: BTreeMap<String, Instant>,
}

impl Store {
    pub fn new(clock: Clock) -> Self {
        Self { clock, ..Self::default() }
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.key.kind == kind)
    }

    pub fn find(&self, key: &Key) -> Result<usize> {
        let index = self.records.iter().position(|record| record.key == *key);
        index.ok_or_else(|| Error::missing(key.kind.envelope(), &key.name))
    }

    /// A cluster of any kind, by the key that it would have as an attached one.
    pub fn find_cluster(&self, key: &Key) -> Result<usize> {
        self.find(&Key { kind: Kind::Cluster, ..key.clone() }).or_else(|_| self.find(key))
    }

    /// By `name` or `owner/name`.
    pub fn named(&self, kind: Kind, name: &str) -> Result<usize> {
        let fits = |key: &Key| key.kind == kind && (key.name == name || key.path() == name);
        let mut found = (0..self.records.len()).filter(|index| fits(&self.records[*index].key));
        match (found.next(), found.next()) {
            (Some(index), None) => Ok(index),
            (None, _) => Err(Error::missing(kind.envelope(), name)),
            _ => Err(Error::invalid(format!("more than one {} is {name:?}", kind.envelope()))),
        }
    }

    pub fn owner(&self, key: &Key) -> Option<&Record> {
        self.records.iter().find(|record| record.key.owns(key))
    }

    pub fn pools<'a>(&'a self, cluster: &'a Record) -> impl Iterator<Item = &'a Record> {
        self.of_kind(Kind::Pool).filter(|pool| cluster.key.owns(&pool.key))
    }

    pub fn outcome(&self, record: &Record) -> Outcome {
        let key = &record.key;
        let name = if key.kind == Kind::Pool { &key.path() } else { &key.name };
        self.outcomes.get(name).copied().unwrap_or_default()
    }

    /// Stores a ready object, with whatever it lacks of the service's own metadata.
    pub fn put(&mut self, kind: Kind, mut object: Value) -> usize {
        const DIGITS: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
        let id: String = (0..24).map(|_| char::from(DIGITS[fastrand::usize(..32)])).collect();
        let now = rfc3339(self.clock.now());
        let own = [
            ("uid", &*format!("{}:01{id}", kind.uid_prefix())),
            ("resourceVersion", if kind == Kind::Cluster { "1:1000" } else { "1" }),
            ("generation", "1"),
            ("creationTime", &now),
            ("updateTime", &now),
        ];
        for (name, value) in own {
            if object["meta"][name].is_null() {
                object["meta"][name] = value.into();
            }
        }
        if !matches!(kind, Kind::Pool | Kind::Policy)
            && object["meta"]["labels"][CREATOR_LABEL].is_null()
        {
            object["meta"]["labels"][CREATOR_LABEL] = json!(USERNAME);
        }
        object["fullName"]["orgId"] = ORG_ID.into();
        let key = Key::new(kind, &object["fullName"]);
        if object["status"].is_null() && !kind.has_phases() && !key.owner().is_empty() {
            object["status"] = gitops::status(&key, &now);
        }
        let index = self.find(&key).unwrap_or(self.records.len());
        let record = Record { key, object, life: Life::ready(), kubeconfig: None };
        match self.records.get_mut(index) {
            Some(namesake) => *namesake = record,
            None => self.records.push(record),
        }
        index
    }

    /// Marks a write. Pools are part of their cluster's Kubernetes object, so that changes too.
    pub fn touch(&mut self, index: usize) {
        let record = &mut self.records[index];
        record.raise_version();
        raise(&mut record.object["meta"]["generation"]);
        record.object["meta"]["updateTime"] = rfc3339(self.clock.now()).into();
        self.touch_cluster_of(index);
    }

    pub fn touch_cluster_of(&mut self, index: usize) {
        let key = &self.records[index].key;
        if key.kind == Kind::Pool
            && let Some(cluster) = self.records.iter().position(|record| record.key.owns(key))
        {
            self.touch(cluster);
        }
    }

    pub fn remove(&mut self, index: usize) {
        let gone = self.records.remove(index).key;
        let is_inside = |key: &Key| {
            gone.owns(key) || (gone.kind == Kind::Namespace && key.of_namespace() == gone)
        };
        let inside = Vec::from_iter(self.records.extract_if(.., |record| is_inside(&record.key)));
        let keys = inside.iter().map(|record| &record.key).chain([&gone]);
        let scopes = Vec::from_iter(keys.filter_map(policies::scope_of));
        self.records
            .retain(|record| record.key.kind != Kind::Policy || !scopes.contains(&record.key.name));
    }
}
