//! The edit that takes a cluster's own object, or a pool, from one configuration to the next.

use std::time::Duration;

use interlock::mapping::{overlay, to_json};
use interlock::{Cx, Guarded, Model, Result, Warning};
use serde_json::{Value, json};

use super::Cluster;
use super::spec::{Nodes, Pool};
use super::variables::{Edit, parse};
use crate::free_form::{is_empty, object_at};

/// Private state: for each set of variables, what the configuration last named.
const NAMED: &str = "named";
const VARIABLES: &str = "cluster_variables";
const PLANE_OVERRIDES: &str = "control_plane overrides";

/// How long a new version, and any other change to machines, may take to show in the status.
const UPGRADE_DELAY: Duration = Duration::from_secs(60);
const ROLLOUT_DELAY: Duration = Duration::from_secs(15);

/// One set of variables, before and after.
struct Variables {
    label: String,
    before: Value,
    after: Value,
    recorded: Option<Value>,
    /// What the last edit had to leave in place.
    left: Guarded<Vec<String>>,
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
        let before = parse(before.unwrap_or_default())?;
        let after = parse(after)?;
        let mut recorded = records(cx).get(&label).cloned();
        // The Go provider stores the server's overrides where the configuration has none.
        if recorded.is_none() && is_empty(&after) {
            recorded = Some(json!({}));
        }
        Ok(Self { label, before, after, recorded, left: Guarded::default() })
    }

    fn overrides(label: String, before: Option<&Nodes>, after: &Nodes, cx: &Cx) -> Result<Self> {
        let before = before.and_then(|nodes| nodes.overrides.as_deref());
        Self::new(label, before, after.overrides.as_deref().unwrap_or_default(), cx)
    }

    fn pool_label(pool: &Pool) -> String {
        format!("overrides of pool {}", pool.name)
    }

    fn apply(&self, parent: &mut Value, member: &str) {
        let edit =
            Edit { before: &self.before, after: &self.after, recorded: self.recorded.as_ref() };
        self.left.with(|left| *left = edit.apply(parent, member));
    }

    /// Records what the configuration names, after a write. Unchanged variables keep their old
    /// record, since under `ignore_changes` they come from the state and not from the user.
    fn record(&self, cx: &Cx) -> Result<()> {
        let left = self.left.with(std::mem::take);
        if !left.is_empty() {
            let summary = format!("Left in place in {}: {}", self.label, left.join(", "));
            cx.warn(Warning::new(summary).hint(
                "The configuration no longer has this, but it may be the service's own, since it \
                 was there before this provider first wrote here. To remove it, add it to the \
                 configuration with another change, apply, and take it out again.",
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

/// A set of variables, with the object and the member that hold it.
type Located = (Variables, &'static [&'static str], &'static str);

pub struct Change<M> {
    before: Option<M>,
    after: M,
    variables: Vec<Located>,
    /// The part of the object whose change replaces or resizes machines.
    machines: &'static str,
    rollout_delay: Guarded<Duration>,
}

impl Change<Cluster> {
    pub fn of_cluster(old: Option<&Cluster>, new: &Cluster, cx: &Cx) -> Result<Self> {
        let before = old.cloned();
        let after = new.clone();
        let old = old.map(|old| &old.spec.topology);
        let new = &new.spec.topology;
        let old_variables = old.map(|old| old.cluster_variables.as_str());
        let variables =
            Variables::new(VARIABLES.into(), old_variables, &new.cluster_variables, cx)?;
        let old_plane = old.map(|old| &old.control_plane.nodes);
        let overrides =
            Variables::overrides(PLANE_OVERRIDES.into(), old_plane, &new.control_plane.nodes, cx)?;
        let variables: Vec<Located> = vec![
            (variables, &["spec", "topology"], "variables"),
            (overrides, &["spec", "topology", "controlPlane"], "overrides"),
        ];
        Ok(Self {
            before,
            after,
            variables,
            machines: "/spec/topology",
            rollout_delay: Guarded::default(),
        })
    }
}

impl Change<Pool> {
    pub fn of_pool(old: Option<&Pool>, new: &Pool, cx: &Cx) -> Result<Self> {
        let old_nodes = old.map(|old| &old.spec.nodes);
        let overrides =
            Variables::overrides(Variables::pool_label(new), old_nodes, &new.spec.nodes, cx)?;
        Ok(Self {
            before: old.cloned(),
            after: new.clone(),
            variables: vec![(overrides, &["spec"], "overrides")],
            machines: "/spec",
            rollout_delay: Guarded::default(),
        })
    }
}

impl<M: Model> Change<M> {
    pub fn is_empty(&self) -> bool {
        self.before.as_ref().map(to_json) == Some(to_json(&self.after))
            && self.variables.iter().all(|(it, ..)| it.before == it.after)
    }

    pub fn apply(&self, live: &mut Value) {
        if self.is_empty() {
            return;
        }
        let machines = |object: &Value| object.pointer(self.machines).cloned().unwrap_or_default();
        let old = machines(live);
        overlay(live, self.before.as_ref(), &self.after);
        for (variables, parent, member) in &self.variables {
            variables.apply(object_at(live, parent), member);
        }
        let new = machines(live);
        if old != new {
            let is_upgrade = old["version"] != new["version"];
            let delay = if is_upgrade { UPGRADE_DELAY } else { ROLLOUT_DELAY };
            self.rollout_delay.with(|rollout_delay| *rollout_delay = delay);
        }
    }

    /// How long the change may take to show in the status. Zero if it changes no machine.
    pub fn rollout_delay(&self) -> Duration {
        self.rollout_delay.with(|rollout_delay| *rollout_delay)
    }

    pub fn record(&self, cx: &Cx) -> Result<()> {
        for (variables, ..) in &self.variables {
            variables.record(cx)?;
        }
        Ok(())
    }
}
