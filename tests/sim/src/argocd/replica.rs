//! What replicas share, and what each keeps to itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;

use super::accounts::Accounts;
use super::error::{Code, Result};
use super::gpg_keys::Runs;
use super::objects::Objects;
use super::sessions::Logins;
use super::shape::{PROJECT, text};
use super::store::Store;
use super::{Settings, entries};
use crate::Clock;
use crate::gate::Gates;

pub struct Cluster {
    pub clock: Clock,
    pub settings: Arc<Mutex<Settings>>,
    pub store: Mutex<Store>,
    pub objects: Mutex<Objects>,
    pub accounts: Mutex<Accounts>,
    pub counters: Mutex<Counters>,
    pub write_gates: Gates,
}

#[derive(Default)]
pub struct Counters {
    pub logins: usize,
    pub conflicts: BTreeMap<String, usize>,
}

impl Cluster {
    pub fn new() -> Self {
        let (clock, settings) = (Clock::default(), Arc::<Mutex<Settings>>::default());
        Self {
            store: Mutex::new(Store::new(clock.clone(), settings.clone())),
            objects: Mutex::new(Objects::new(&clock)),
            accounts: Mutex::new(Accounts::new()),
            counters: Mutex::default(),
            write_gates: Gates::default(),
            clock,
            settings,
        }
    }

    /// A live read, as the server's types see it.
    pub fn read(&self, name: &str) -> Result<Value> {
        let stored = self.store.lock().get(name)?;
        PROJECT.apply(&stored, "AppProject")
    }

    /// A conditional write by the server.
    pub fn write(&self, project: Value) -> Result<Value> {
        let name = text(&project["metadata"]["name"]).to_owned();
        let mut store = self.store.lock();
        store.let_rival_in(&name);
        store.update(project).inspect_err(|error| {
            if error.code == Code::Aborted {
                *self.counters.lock().conflicts.entry(name).or_default() += 1;
            }
        })
    }
}

pub struct Replica {
    pub cluster: Arc<Cluster>,
    /// Empty, or with a leading slash only.
    pub root_path: String,
    pub logins: Mutex<Logins>,
    pub gpg_runs: Mutex<Runs>,
    locks: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Replica {
    pub fn new(cluster: Arc<Cluster>, root_path: &str) -> Self {
        let root_path = match root_path.trim_matches('/') {
            "" => String::new(),
            path => format!("/{path}"),
        };
        Self {
            cluster,
            root_path,
            logins: Mutex::default(),
            gpg_runs: Mutex::default(),
            locks: Mutex::default(),
        }
    }

    /// The way from a read to its write. The lock comes too late to keep that read fresh, which is
    /// why parallel calls conflict even on one replica.
    pub async fn lock_project(&self, name: &str) -> OwnedMutexGuard<()> {
        self.cluster.write_gates.pass(|project| project == name).await;
        let lock = self.locks.lock().entry(name.to_owned()).or_default().clone();
        let guard = lock.lock_owned().await;
        let delay = self.cluster.settings.lock().write_delay;
        pause(delay).await;
        guard
    }

    pub fn restart(&self) {
        self.logins.lock().forget_failures();
        let mut store = self.cluster.store.lock();
        for name in store.names() {
            if let Ok(mut project) = store.get(&name) {
                entries::normalise(&mut project);
                // The server starts even if it cannot store one of them.
                let _ = store.update(project);
            }
        }
    }
}

/// Sleeps, but not for the timer's whole millisecond when there is no delay.
pub async fn pause(delay: Duration) {
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
}
