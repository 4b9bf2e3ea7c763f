//! Kubernetes' part for applications and sets: versions, finalizers, owners and watches.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::applications::shape::APPLICATION;
use super::error::{Code, Result, refuse};
use super::sets::shape::SET;
use super::shape::{list, text};
use super::store::{NAMESPACE, SYSTEM_FIELDS, is_terminating, next_generation};
use super::validate;
use crate::Clock;
use crate::clock::rfc3339;
use crate::uuid::uuid;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Kind {
    Application,
    Set,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Application => "Application",
            Self::Set => "ApplicationSet",
        }
    }

    /// The object as the server's types see it.
    pub fn shaped(self, object: &Value) -> Result<Value> {
        match self {
            Self::Application => APPLICATION.apply(object, self.name()),
            Self::Set => SET.apply(object, self.name()),
        }
    }
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Key {
    pub kind: Kind,
    pub name: String,
    pub namespace: String,
}

impl Key {
    /// An empty namespace is the server's own.
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        let namespace = if namespace.is_empty() { NAMESPACE } else { namespace };
        Self { kind, name: name.to_owned(), namespace: namespace.to_owned() }
    }

    pub fn of(kind: Kind, object: &Value) -> Self {
        Self::new(kind, text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
    }

    /// How Kubernetes names the object in errors.
    pub fn described(&self) -> String {
        format!("{}s.argoproj.io {:?}", self.kind.name().to_lowercase(), self.name)
    }

    /// Whether the server may use the namespace: its own, and `team-*`.
    pub fn is_enabled(&self) -> bool {
        self.namespace == NAMESPACE || self.namespace.starts_with("team-")
    }

    pub fn require_enabled(&self) -> Result<()> {
        if !self.is_enabled() {
            refuse!(Unknown, "namespace '{}' is not permitted", self.namespace);
        }
        Ok(())
    }
}

/// `ADDED`, `MODIFIED` or `DELETED`, and the application.
pub type Event = (&'static str, Value);

pub struct Resources {
    clock: Clock,
    objects: BTreeMap<Key, Value>,
    version: u64,
    watchers: Vec<UnboundedSender<Event>>,
    pub namespaces: BTreeSet<String>,
    /// What the controllers have yet to look at, and since when.
    pub queue: BTreeMap<Key, Instant>,
}

impl Resources {
    pub fn new(clock: Clock) -> Self {
        let (objects, watchers, queue) = Default::default();
        let namespaces = ["default", NAMESPACE].map(str::to_owned).into();
        Self { clock, objects, version: 0, watchers, namespaces, queue }
    }

    pub fn now(&self) -> String {
        rfc3339(self.clock.now())
    }

    pub fn version(&self) -> String {
        self.version.to_string()
    }

    pub fn get(&self, key: &Key) -> Result<Value> {
        let missing = || Code::NotFound.because(format!("{} not found", key.described()));
        self.objects.get(key).cloned().ok_or_else(missing)
    }

    /// In the order of their names.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.objects.iter().filter(move |(key, _)| key.kind == kind).map(|(_, object)| object)
    }

    pub fn owned_by(&self, set: &Value) -> Vec<Value> {
        let is_owned = |application: &&Value| {
            let owners = list(&application["metadata"]["ownerReferences"]);
            owners.iter().any(|owner| owner["uid"] == set["metadata"]["uid"])
        };
        self.all(Kind::Application).filter(is_owned).cloned().collect()
    }

    pub fn watch(&mut self) -> UnboundedReceiver<Event> {
        let (sender, events) = unbounded_channel();
        self.watchers.push(sender);
        events
    }

    /// Stores an object as it is, fills in the metadata that it lacks, and tells no controller.
    pub fn restore(&mut self, kind: Kind, object: &Value) -> Result<Value> {
        let (key, mut object) = (Key::of(kind, object), kind.shaped(object)?);
        let given = text(&object["metadata"]["resourceVersion"]).parse().unwrap_or(0);
        self.version = self.version.max(given) + 1;
        let fresh = [
            ("namespace", json!(key.namespace)),
            ("uid", json!(uuid())),
            ("generation", json!(1)),
            ("creationTimestamp", json!(self.now())),
            ("resourceVersion", json!(self.version())),
        ];
        for (field, value) in fresh {
            if object["metadata"][field].is_null() {
                object["metadata"][field] = value;
            }
        }
        self.namespaces.insert(key.namespace.clone());
        self.announce(kind, "ADDED", &object);
        self.objects.insert(key, object.clone());
        Ok(object)
    }

    pub fn create(&mut self, kind: Kind, object: &Value) -> Result<Value> {
        let key = Key::of(kind, object);
        if !self.namespaces.contains(&key.namespace) {
            refuse!(NotFound, "namespaces {:?} not found", key.namespace);
        }
        validate::object_name(kind.name(), &key.name)?;
        if !text(&object["metadata"]["resourceVersion"]).is_empty() {
            refuse!(Unknown, "resourceVersion should not be set on objects to be created");
        }
        if self.objects.contains_key(&key) {
            refuse!(AlreadyExists, "{} already exists", key.described());
        }
        let mut object = object.clone();
        for field in SYSTEM_FIELDS {
            object["metadata"][field] = Value::Null;
        }
        object["metadata"]["namespace"] = json!(key.namespace);
        let created = self.restore(kind, &object)?;
        self.enqueue(key);
        Ok(created)
    }

    /// Replaces an object. The server retries its conflicts, so none is modelled.
    pub fn update(&mut self, kind: Kind, object: &Value) -> Result<Value> {
        let key = Key::of(kind, object);
        let (old, mut new) = (self.get(&key)?, object.clone());
        for field in SYSTEM_FIELDS.into_iter().chain(["resourceVersion"]) {
            new["metadata"][field] = old["metadata"][field].clone();
        }
        let mut new = kind.shaped(&new)?;
        if new == old {
            return Ok(new);
        }
        let held = list(&old["metadata"]["finalizers"]);
        let mut added = list(&new["metadata"]["finalizers"]).iter().filter(|f| !held.contains(f));
        if is_terminating(&old)
            && let Some(added) = added.next()
        {
            refuse!(
                InvalidArgument,
                "{}.argoproj.io {:?} is invalid: metadata.finalizers: Forbidden: no new finalizers \
                 can be added if the object is being deleted, found new finalizers []string{{{added}}}",
                kind.name(),
                key.name
            );
        }
        // Only sets have a status subresource.
        let counted: &[&str] =
            if kind == Kind::Set { &["spec"] } else { &["spec", "status", "operation"] };
        if counted.iter().any(|field| new[field] != old[field]) {
            next_generation(&mut new);
        }
        Ok(self.commit(key, new))
    }

    pub fn delete(&mut self, key: &Key) -> Result<()> {
        let mut object = self.get(key)?;
        if !is_terminating(&object) {
            object["metadata"]["deletionTimestamp"] = self.now().into();
            object["metadata"]["deletionGracePeriodSeconds"] = 0.into();
            next_generation(&mut object);
            self.commit(key.clone(), object);
        }
        Ok(())
    }

    pub fn enqueue(&mut self, key: Key) {
        self.queue.entry(key).or_insert_with(Instant::now);
    }

    pub fn enqueue_all(&mut self, kind: Kind) {
        for key in Vec::from_iter(self.all(kind).map(|object| Key::of(kind, object))) {
            self.enqueue(key);
        }
    }

    fn commit(&mut self, key: Key, mut object: Value) -> Value {
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version().into();
        for owner in list(&object["metadata"]["ownerReferences"]) {
            self.enqueue(Key::new(Kind::Set, &key.namespace, text(&owner["name"])));
        }
        if is_terminating(&object) && list(&object["metadata"]["finalizers"]).is_empty() {
            for orphan in self.owned_by(&object) {
                self.enqueue(Key::of(Kind::Application, &orphan));
            }
            self.announce(key.kind, "DELETED", &object);
            self.objects.remove(&key);
        } else {
            self.announce(key.kind, "MODIFIED", &object);
            self.objects.insert(key.clone(), object.clone());
            self.enqueue(key);
        }
        object
    }

    fn announce(&mut self, kind: Kind, change: &'static str, object: &Value) {
        if kind == Kind::Application {
            self.watchers.retain(|watcher| watcher.send((change, object.clone())).is_ok());
        }
    }
}
