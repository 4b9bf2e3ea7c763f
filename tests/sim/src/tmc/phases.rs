//! How clusters, pools and namespaces move through their phases as time passes.

use std::collections::VecDeque;
use std::time::Duration;

use super::store::{Record, Store, millis};
use super::{Kind, Settings};

pub const READY: &str = "READY";
pub const CREATING: &str = "CREATING";
pub const DELETING: &str = "DELETING";
const GONE: &str = "";

/// How the work on a cluster, pool or namespace ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// As it should.
    #[default]
    Ready,
    /// A create or a rollout ends in ERROR.
    Error,
    /// A rollout ends in UPGRADE_FAILED. A create goes well.
    UpgradeFailed,
    /// A create or a rollout does not end, and the `Ready` condition says why.
    NeverReady,
    /// The cluster is READY but UNHEALTHY.
    Unhealthy,
    /// The cluster is ready, but its kubeconfig is UNAVAILABLE.
    KubeconfigUnavailable,
    /// The cluster is ready, but its kubeconfig stays PENDING.
    KubeconfigPending,
    /// The cluster is ready, but its package agent does not report.
    PackagesPending,
    /// DELETING does not end.
    NeverDeleted,
}

/// Times are Unix milliseconds.
pub struct Life {
    pub phase: &'static str,
    pub since: i64,
    /// When the create ended.
    pub created: Option<i64>,
    steps: VecDeque<(i64, &'static str)>,
}

impl Life {
    pub fn ready() -> Self {
        Self { phase: READY, since: 0, created: Some(0), steps: VecDeque::new() }
    }

    pub fn new(kind: Kind, now: i64, settings: &Settings) -> Self {
        let after = |time| now + millis(time);
        let steps = match kind {
            Kind::Cluster => vec![
                (after(settings.set_up_time), "UPDATING"),
                (after(settings.create_time), READY),
            ],
            Kind::Pool => vec![(after(settings.pool_time), READY)],
            Kind::Namespace => vec![(after(settings.namespace_time), READY)],
            _ => return Self::ready(),
        };
        Self { phase: CREATING, since: now, created: None, steps: steps.into() }
    }

    /// A create that is under way takes the change with it.
    pub fn roll_out(&mut self, phase: &'static str, now: i64, settings: &Settings) {
        if self.created.is_some() {
            let start = now + millis(settings.lag);
            self.steps = [(start, phase), (start + millis(settings.rollout_time), READY)].into();
        }
    }

    pub fn delete(&mut self, now: i64, lag: Duration, time: Duration) {
        if !self.is_doomed() {
            let start = now + millis(lag);
            self.steps = [(start, DELETING), (start + millis(time), GONE)].into();
        }
    }

    pub fn is_doomed(&self) -> bool {
        self.steps.back().is_some_and(|(_, phase)| *phase == GONE)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.phase, "ERROR" | "UPGRADE_FAILED")
    }

    /// Takes the steps that are due. All but those of a delete also wait for `earliest`.
    fn advance(&mut self, now: i64, earliest: i64, outcome: Outcome) {
        if self.has_failed() && self.steps.is_empty() && outcome == Outcome::Ready {
            (self.phase, self.since) = (READY, now);
        }
        while let Some(&(due, next)) = self.steps.front() {
            let due = if self.is_doomed() { due } else { due.max(earliest) }.max(self.since);
            let phase = match (next, outcome) {
                _ if due > now => return,
                (READY, Outcome::NeverReady) | (GONE, Outcome::NeverDeleted) => return,
                (READY, Outcome::Error) => "ERROR",
                (READY, Outcome::UpgradeFailed) if self.created.is_some() => "UPGRADE_FAILED",
                _ => next,
            };
            if next == READY {
                self.created.get_or_insert(due);
            }
            (self.phase, self.since) = (phase, due);
            self.steps.pop_front();
        }
    }
}

/// Brings every phase up to the present.
pub fn settle(store: &mut Store) {
    let now = store.clock.millis();
    // A cluster comes before its pools, so they see its new phase.
    for index in 0..store.records.len() {
        let record = &store.records[index];
        if record.life.steps.is_empty() && !record.life.has_failed() {
            continue;
        }
        let (earliest, outcome) = (earliest(store, record), store.outcome(record));
        let record = &mut store.records[index];
        let before = record.life.phase;
        record.life.advance(now, earliest, outcome);
        if record.life.phase != before && store.settings.status_bumps_version {
            record.raise_version();
        }
    }
    while let Some(index) = store.records.iter().position(|record| record.life.phase == GONE) {
        store.remove(index);
    }
}

/// A new pool waits for its cluster, and by a switch a new cluster waits for a pool.
fn earliest(store: &Store, record: &Record) -> i64 {
    let settings = &store.settings;
    let at = match record.key.kind {
        _ if record.life.created.is_some() => Some(0),
        Kind::Pool => store
            .owner(&record.key)
            .and_then(|cluster| Some(cluster.life.created? + millis(settings.pool_time))),
        Kind::Cluster if settings.creating_until_pool => {
            store.pools(record).map(|pool| pool.life.since).min()
        }
        _ => Some(0),
    };
    at.unwrap_or(i64::MAX)
}

pub fn all_ready_at(store: &Store) -> Option<i64> {
    let last_part = millis(store.settings.health_time.max(store.settings.kubeconfig_time));
    let times = store.records.iter().filter(|record| record.key.kind.has_phases()).map(|record| {
        let wait = if record.key.kind == Kind::Cluster { last_part } else { 0 };
        let at = record.life.since.max(record.life.created? + wait);
        (record.life.phase == READY).then_some(at)
    });
    times.collect::<Option<Vec<_>>>()?.into_iter().max()
}
