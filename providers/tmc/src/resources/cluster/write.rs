//! The writes of a create or update. Each is followed by a checkpoint of what then exists.

use std::time::Duration;

use interlock::ownership::Origin;
use interlock::{Cx, Error, Name, Result, ResultExt};
use serde_json::Value;

use super::Cluster;
use super::change::Change;
use super::spec::Pool;
use crate::api::{Api, Object, Role};
use crate::class::DERIVED;
use crate::free_form::{list, object_at, remove};

/// What a read has and a write must not: the pools are objects of their own, and the derived
/// variable describes the old version.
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
    pub doubt: Duration,
    pub cx: &'a Cx,
}

impl Writer<'_> {
    /// Makes or resumes the cluster's own object: everything but its pools.
    pub async fn create_cluster(&mut self) -> Result<Origin> {
        let (cx, written) = (self.cx, self.with_wanted_cluster());
        let change = Change::of_cluster(None, self.wanted, cx)?;
        let (edit, checkpoint) =
            (|live: &mut Value| change.apply(live), || cx.checkpoint(&written));
        let cluster = self.wanted.names.at(self.api).stripped(strip_read_only);
        let origin = cx.create_once(&cluster.edited(&edit).checkpointed(&checkpoint)).await?.origin;
        if origin != Origin::Made {
            self.doubt = change.doubt();
        }
        self.actual = written;
        change.written(cx).map(|()| origin)
    }

    pub async fn update_cluster(&mut self) -> Result<()> {
        let cx = self.cx;
        let change = Change::of_cluster(Some(&self.actual), self.wanted, cx)?;
        let edit = |live: &mut Value| change.apply(live);
        cx.update_held(&self.actual.at(self.api).stripped(strip_read_only).edited(&edit)).await?;
        self.doubt = change.doubt();
        self.actual = self.with_wanted_cluster();
        cx.checkpoint(&self.actual);
        change.written(cx)
    }

    /// What exists once the cluster's own object is written.
    fn with_wanted_cluster(&self) -> Cluster {
        let mut written = self.wanted.clone();
        written.names.id.set(self.wanted.names.borrow().id());
        written.spec.topology.nodepool.clone_from(&self.actual.spec.topology.nodepool);
        written
    }

    /// Tries every pool, whatever becomes of the others, and returns all failures.
    pub async fn pools(&mut self) -> Vec<Error> {
        let (wanted, mut failures) = (&self.wanted.spec.topology.nodepool, Vec::new());
        for pool in wanted {
            let written =
                self.pool(pool).await.context(format!("Cannot write node pool {:?}", pool.name));
            failures.extend(written.err());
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
        let (cx, cluster) = (self.cx, self.wanted.names.borrow());
        let name = Name::new("Node pool", format!("{}/{}", cluster.id(), pool.name));
        let pools = &mut self.actual.spec.topology.nodepool;
        let index = pools.iter().position(|old| old.name == pool.name);
        let change = Change::of_pool(index.map(|index| &pools[index]), pool, cx)?;
        let edit = |live: &mut Value| change.apply(live);
        let object =
            Object::new(self.api, cluster.pool(&pool.name), name, Role::Part).edited(&edit);
        let origin = match index {
            // One that is in doubt has its stamp, by which a refresh finds it.
            None => {
                let origin = cx.create_once(&object).await?.origin;
                pools.push(pool.clone());
                Some(origin)
            }
            Some(index) => {
                if !change.is_empty() {
                    cx.update_held(&object).await?;
                }
                pools[index] = pool.clone();
                None
            }
        };
        if origin != Some(Origin::Made) {
            self.doubt = self.doubt.max(change.doubt());
        }
        change.written(cx)
    }
}
