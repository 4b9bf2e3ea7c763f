//! The writes of a create or update. Each is followed by a checkpoint of what then exists.

use std::time::Duration;

use interlock::{Cx, Error, Guarded, Result, ResultExt, Warning};
use serde_json::{Value, json};

use super::spec::{Nodes, Pool};
use super::variables::{Edit, parse};
use super::{Cluster, Names};
use crate::api::{Api, has_status, taken};
use crate::class::DERIVED;
use crate::json::{apply_changes, is_empty, list, object_at, remove};
use crate::meta::Meta;

/// Private state: for each set of variables, what the configuration last named.
const NAMED: &str = "named";
const VARIABLES: &str = "cluster_variables";
const PLANE_OVERRIDES: &str = "control_plane overrides";

/// How long after each kind of change a READY may still be the one from before it.
const UPGRADE_DOUBT: Duration = Duration::from_secs(60);
const ROLLOUT_DOUBT: Duration = Duration::from_secs(15);

/// One set of variables, before and after.
struct Variables {
    label: String,
    before: Value,
    after: Value,
    recorded: Option<Value>,
}

fn records(cx: &Cx) -> Value {
    cx.private(NAMED).unwrap_or_default()
}

/// After an import the configuration has named nothing yet.
pub fn record_nothing(cluster: &Cluster, cx: &Cx) -> Result<()> {
    let pools = cluster.spec.topology.nodepool.iter().map(Variables::pool_label);
    let labels = pools.chain([VARIABLES, PLANE_OVERRIDES].map(str::to_owned));
    cx.set_private(NAMED, &labels.map(|label| (label, json!({}))).collect::<Value>())
}

impl Variables {
    fn new(label: String, before: Option<&str>, after: &str, cx: &Cx) -> Result<Self> {
        let (before, after) = (parse(before.unwrap_or_default())?, parse(after)?);
        // The Go provider stores the server's overrides where the configuration has none.
        let recorded = records(cx).get(&label).cloned().or(is_empty(&after).then(|| json!({})));
        Ok(Self { label, before, after, recorded })
    }

    fn overrides(label: String, before: Option<&Nodes>, after: &Nodes, cx: &Cx) -> Result<Self> {
        let before = before.and_then(|nodes| nodes.overrides.as_deref());
        Self::new(label, before, after.overrides.as_deref().unwrap_or_default(), cx)
    }

    fn pool_label(pool: &Pool) -> String {
        format!("overrides of pool {}", pool.name)
    }

    fn apply(&self, parent: &mut Value, member: &str) -> Vec<String> {
        Edit { before: &self.before, after: &self.after, recorded: self.recorded.as_ref() }
            .apply(parent, member)
    }

    /// Unchanged variables keep their record: under `ignore_changes` they are the state's, not the user's.
    fn written(&self, left: &[String], cx: &Cx) -> Result<()> {
        if !left.is_empty() {
            cx.warn(Warning::new(format!("Left in place in {}: {}", self.label, left.join(", "))).hint(
                "The configuration no longer has this, but it may be the service's own, since it was there before \
                 this provider first wrote here. To remove it, add it to the configuration with another change, \
                 apply, and take it out again.",
            ));
        }
        if self.before == self.after {
            return Ok(());
        }
        let mut records = records(cx);
        object_at(&mut records, &[])[&self.label] = self.after.clone();
        cx.set_private(NAMED, &records)
    }
}

/// What a read has and a write must not: the pools are objects of their own, and the derived
/// variable describes the old version.
fn tidy(cluster: &mut Value) {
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
    fn to_json(cluster: &Cluster) -> Value {
        json!({ "meta": Meta::to_json(&cluster.meta), "spec": cluster.spec.to_json() })
    }

    /// Writes the cluster's own object: everything but its pools.
    pub async fn cluster(&mut self, is_new: bool) -> Result<()> {
        let (cx, name) = (self.cx, self.wanted.names.borrow());
        let (old, new) =
            ((!is_new).then_some(&self.actual.spec.topology), &self.wanted.spec.topology);
        let variables = Variables::new(
            VARIABLES.to_owned(),
            old.map(|old| old.cluster_variables.as_str()),
            &new.cluster_variables,
            cx,
        )?;
        let overrides = Variables::overrides(
            PLANE_OVERRIDES.to_owned(),
            old.map(|old| &old.control_plane.nodes),
            &new.control_plane.nodes,
            cx,
        )?;
        let (before, after) = (
            if is_new { Value::Null } else { Self::to_json(&self.actual) },
            Self::to_json(self.wanted),
        );
        let edit = |live: &mut Value| {
            apply_changes(live, &before, &after);
            let left = variables.apply(object_at(live, &["spec", "topology"]), "variables");
            (
                left,
                overrides
                    .apply(object_at(live, &["spec", "topology", "controlPlane"]), "overrides"),
            )
        };
        let mut written = self.wanted.clone();
        written.names.id.set(name.id());
        written.spec.topology.nodepool.clone_from(&self.actual.spec.topology.nodepool);

        let mut left = Default::default();
        if is_new {
            let mut object = Value::Null;
            edit(&mut object);
            self.api
                .create(cx, &name.cluster(), object, || cx.checkpoint(&written))
                .await
                .map_err(|error| match error {
                    _ if has_status(&error, 409) => {
                        taken(super::TYPE_NAME, &name.id()).at(Names::ATTR.name)
                    }
                    error => error,
                })?;
        } else if before != after
            || variables.before != variables.after
            || overrides.before != overrides.after
        {
            let mut rolls_out = false;
            let edit = |live: &mut Value| {
                let topology = live["spec"]["topology"].clone();
                left = edit(live);
                rolls_out |= live["spec"]["topology"] != topology;
            };
            if self.api.update(cx, &name.cluster(), tidy, edit).await? && rolls_out {
                self.doubt = if old.is_some_and(|old| old.version != new.version) {
                    UPGRADE_DOUBT
                } else {
                    ROLLOUT_DOUBT
                };
            }
        }
        self.actual = written;
        cx.checkpoint(&self.actual);
        variables.written(&left.0, cx)?;
        overrides.written(&left.1, cx)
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
        let (cx, address) = (self.cx, self.wanted.names.borrow().pool(&pool.name));
        let pools = &mut self.actual.spec.topology.nodepool;
        let index = pools.iter().position(|old| old.name == pool.name);
        let old = index.map(|index| &pools[index]);
        let overrides = Variables::overrides(
            Variables::pool_label(pool),
            old.map(|old| &old.spec.nodes),
            &pool.spec.nodes,
            cx,
        )?;
        let (before, after) = (old.map(Pool::to_json).unwrap_or_default(), pool.to_json());
        let mut left = Vec::new();
        let mut edit = |live: &mut Value| {
            apply_changes(live, &before, &after);
            left = overrides.apply(object_at(live, &["spec"]), "overrides");
        };
        match index {
            None => {
                let mut object = Value::Null;
                edit(&mut object);
                let cure = "A pool of that name was made elsewhere. Delete it there, choose another name, or import the cluster again.";
                let may_exist = Guarded::new(false);
                let note = || may_exist.with(|may| *may = true);
                let created = self.api.create(cx, &address, object, note).await;
                // A refresh drops it if it is not there, but would never take up one that is.
                if may_exist.with(|may| *may) {
                    pools.push(pool.clone());
                }
                created.map_err(
                    |error| if has_status(&error, 409) { error.hint(cure) } else { error },
                )?;
            }
            Some(index) => {
                let is_changed = before != after || overrides.before != overrides.after;
                if is_changed
                    && self.api.update(cx, &address, |_| {}, edit).await?
                    && (before["spec"] != after["spec"] || overrides.before != overrides.after)
                {
                    self.doubt = self.doubt.max(ROLLOUT_DOUBT);
                }
                pools[index] = pool.clone();
            }
        }
        overrides.written(&left, cx)
    }
}
