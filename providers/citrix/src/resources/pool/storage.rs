//! The storage of the platforms that run on the customer's own hosts.

use interlock::{Error, Model, Path, Plan, Result};
use serde_json::{Value, json};

use super::parts::{check_names, in_our_order, whole_name};
use super::{Body, body};
use crate::api::{LivePool, Lookup, Node, Query, Wanted};

#[derive(Clone, Default, Model)]
pub struct Storage {
    /// Storage for the machines' operating system disks. Removing an entry stops updates and
    /// rollbacks of the machines on it for good; mark it `superseded` first.
    #[tf(check = check_stores)]
    storage: Vec<Store>,
    /// Storage for their temporary data.
    #[tf(check = check_stores)]
    temporary_storage: Vec<Store>,
}

#[derive(Clone, Model)]
struct Store {
    /// The storage's name.
    #[tf(key)]
    storage_name: String,
    /// Keep the machines that are on it, but put no new ones there. Not for a new pool.
    #[tf(default = false)]
    superseded: bool,
}

/// Storage, with the choice of caching on the hosts' own disks.
#[derive(Clone, Default, Model)]
pub struct CachedStorage {
    #[tf(flatten)]
    storage: Storage,
    /// Cache on the hosts' local storage, to cut traffic to shared storage.
    #[tf(default = false, replace)]
    use_local_storage_caching: bool,
}

fn check_stores(stores: &[Store]) -> Result<()> {
    check_names(&stores.iter().map(|store| store.storage_name.clone()).collect::<Vec<_>>())
}

impl Storage {
    pub fn plan(plan: &mut Plan<Self>) -> Result<()> {
        for attr in [Self::ATTR.storage, Self::ATTR.temporary_storage] {
            let path = attr.path();
            if plan.is_create()
                && plan.get(attr).known().is_some_and(|stores| stores.iter().any(|s| s.superseded))
            {
                let error = Error::new("A new pool cannot have superseded storage");
                return Err(error.hint("Remove that entry, or its `superseded`.").at(path));
            }
        }
        Ok(())
    }

    pub async fn body(&self, parent: &str, is_update: bool, lookup: &Lookup<'_>) -> Result<Body> {
        let resolve = async |stores: &[Store], at: Path| {
            let wanted = Wanted::new(
                "Storage",
                "storage",
                stores.iter().map(|store| &store.storage_name),
                at,
            );
            let mut found = lookup.indexed(&Query::all(parent), &wanted).await?;
            found.sort_by_key(|(index, _)| stores[*index].superseded);
            let entry = |(index, node): (usize, Node)| match stores[index].superseded {
                _ if !is_update => Value::from(node.xd_path),
                false => json!({ "StoragePath": node.xd_path }),
                true => json!({ "StoragePath": node.xd_path, "Superseded": true }),
            };
            Ok::<Vec<Value>, Error>(found.into_iter().map(entry).collect())
        };
        let storage = resolve(&self.storage, Self::ATTR.storage.path()).await?;
        let temporary =
            resolve(&self.temporary_storage, Self::ATTR.temporary_storage.path()).await?;
        Ok(body!("Storage": storage, "TemporaryStorage": temporary))
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        for (ours, served) in [
            (&mut self.storage, &live.storage),
            (&mut self.temporary_storage, &live.temporary_storage),
        ] {
            let names: Vec<&str> = ours.iter().map(|store| store.storage_name.as_str()).collect();
            let paired = in_our_order(&names, served, whole_name).into_iter();
            *ours = paired
                .map(|(storage_name, node)| Store { storage_name, superseded: node.superseded })
                .collect();
        }
    }
}

impl CachedStorage {
    pub fn plan(plan: &mut Plan<Self>) -> Result<()> {
        plan.with_part(Storage::plan)
    }

    pub async fn body(&self, parent: &str, is_update: bool, lookup: &Lookup<'_>) -> Result<Body> {
        let mut body = self.storage.body(parent, is_update, lookup).await?;
        body.extend(body!("UseLocalStorageCaching": self.use_local_storage_caching));
        Ok(body)
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        self.storage.refresh_from(live);
        self.use_local_storage_caching = live.use_local_storage_caching;
    }
}
