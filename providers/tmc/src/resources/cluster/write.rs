//! The writes of a create or update. Each is followed by a checkpoint of what then exists.

use std::time::Duration;

use interlock::ownership::Origin;
use interlock::{Cx, Error, Name, Result};
use serde_json::Value;

use super::Cluster;
use super::change::Change;
use super::spec::Pool;
use crate::api::{Api, Object, Role};
use crate::class::DERIVED;
use crate::free_form::{list, object_at, remove};

/// Removes what a read has and an update must not send back. The pools are objects of their own,
/// and the derived variable describes the old version.
fn strip_read_only(cluster: &mut Value) {
    let topology = object_at(cluster, &["spec", "topology"]);
    remove(topology, "nodePools");
    let kept: Value = list(&topology["variables"])
        .iter()
        .filter(|pair| pair["name"] != DERIVED)
        .cloned()
        .collect();
    topology["variables"] = kept;
}

/// Brings the service from `actual` to `wanted`, one write at a time.
pub struct Writer<'a> {
    pub api: &'a Api,
    pub wanted: &'a Cluster,
    /// What exists.
    pub actual: Cluster,
    /// How long the writes so far may take to show in the status.
    pub rollout_delay: Duration,
    pub cx: &'a Cx,
}

impl Writer<'_> {
    /// Makes or resumes the cluster's own object: everything but its pools.
    pub async fn create_cluster(&mut self) -> Result<Origin> {
        let cx = self.cx;
        let written = self.with_wanted_cluster();
        let change = Change::of_cluster(None, self.wanted, cx)?;
        let edit = |live: &mut Value| change.apply(live);
        let checkpoint = || cx.checkpoint(&written);
        let cluster = self.wanted.names.at(self.api).stripped(strip_read_only);
        let origin = cx.create_once(&cluster.edited(&edit).checkpointed(&checkpoint)).await?.origin;
        if origin != Origin::Made {
            self.rollout_delay = change.rollout_delay();
        }
        self.actual = written;
        change.record(cx)?;
        Ok(origin)
    }

    pub async fn update_cluster(&mut self) -> Result<()> {
        let cx = self.cx;
        let change = Change::of_cluster(Some(&self.actual), self.wanted, cx)?;
        let edit = |live: &mut Value| change.apply(live);
        cx.update_held(&self.actual.at(self.api).stripped(strip_read_only).edited(&edit)).await?;
        self.rollout_delay = change.rollout_delay();
        self.actual = self.with_wanted_cluster();
        cx.checkpoint(&self.actual);
        change.record(cx)
    }

    /// What exists once the cluster's own object is written.
    fn with_wanted_cluster(&self) -> Cluster {
        let mut written = self.wanted.clone();
        written.names.id.set(self.wanted.names.borrow().id());
        written.spec.topology.nodepool.clone_from(&self.actual.spec.topology.nodepool);
        written
    }

    /// Writes every pool, even if others fail, and returns all the failures.
    pub async fn pools(&mut self) -> Vec<Error> {
        let wanted = &self.wanted.spec.topology.nodepool;
        let mut failures = Vec::new();
        for pool in wanted {
            if let Err(error) = self.pool(pool).await {
                failures.push(error.context(format!("Cannot write node pool {:?}", pool.name)));
            }
            self.cx.checkpoint(&self.actual);
        }
        let removed: Vec<String> =
            self.actual.pools_not_in(self.wanted).into_iter().map(str::to_owned).collect();
        for name in removed {
            match self.api.delete(self.cx, &self.wanted.names.borrow().pool(&name)).await {
                Ok(()) => self.actual.spec.topology.nodepool.retain(|pool| pool.name != name),
                Err(error) => {
                    failures.push(error.context(format!("Cannot delete node pool {name:?}")))
                }
            }
            self.cx.checkpoint(&self.actual);
        }
        let place = |pool: &Pool| {
            wanted.iter().position(|wanted| wanted.name == pool.name).unwrap_or(usize::MAX)
        };
        self.actual.spec.topology.nodepool.sort_by_key(place);
        failures
    }

    async fn pool(&mut self, pool: &Pool) -> Result<()> {
        let cx = self.cx;
        let cluster = self.wanted.names.borrow();
        let name = Name::new("Node pool", format!("{}/{}", cluster.id(), pool.name));
        let pools = &mut self.actual.spec.topology.nodepool;
        let index = pools.iter().position(|old| old.name == pool.name);
        let change = Change::of_pool(index.map(|index| &pools[index]), pool, cx)?;
        let edit = |live: &mut Value| change.apply(live);
        let object =
            Object::new(self.api, cluster.pool(&pool.name), name, Role::Part).edited(&edit);
        match index {
            None => {
                // A pool whose create has an unknown outcome is stamped, so a refresh finds it.
                let created = cx.create_once(&object).await?;
                pools.push(pool.clone());
                // A new pool has no earlier status that could be mistaken for its next.
                if created.origin != Origin::Made {
                    self.rollout_delay = self.rollout_delay.max(change.rollout_delay());
                }
            }
            Some(index) => {
                if !change.is_empty() {
                    cx.update_held(&object).await?;
                }
                pools[index] = pool.clone();
                self.rollout_delay = self.rollout_delay.max(change.rollout_delay());
            }
        }
        change.record(cx)
    }
}
