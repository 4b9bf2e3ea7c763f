//! Waiting for a cluster, at no more than about one call every five seconds.

use std::time::{Duration, Instant};

use interlock::wait::{Backoff, Waiter};
use interlock::{Cx, Error, Result, bail};
use serde_json::Value;

use crate::api::{Api, ClusterName, OWN_INTERVAL, Shared};
use crate::status::describe;

const POLLS: Backoff = Backoff::new(Duration::from_secs(1), OWN_INTERVAL);
/// How often a cluster looks at the shared list. Most looks find a cached one and make no call.
const SHARED_POLLS: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_millis(200));
/// How long a cluster relies on the shared list before it reads its own status, in case the list
/// lags behind.
const SHARED_LIMIT: Duration = Duration::from_secs(30);
/// Pools that are written during a cluster's set-up race with it, and TMC does not report its end.
const SET_UP: Duration = Duration::from_secs(30);
const SET_UP_POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(10));
const READY: &str = "READY";

/// Empty if TMC reports none.
fn phase(object: &Value) -> &str {
    match object["status"]["phase"].as_str() {
        Some(phase) if !phase.ends_with("UNSPECIFIED") => phase,
        _ => "",
    }
}

fn has_failed(object: &Value) -> bool {
    matches!(phase(object), "ERROR" | "UPGRADE_FAILED")
}

fn is_in_progress(object: &Value) -> bool {
    !matches!(phase(object), "" | READY) && !has_failed(object)
}

fn is_healthy(overview: &Value) -> bool {
    phase(overview) == READY && overview["status"]["health"] == "HEALTHY"
}

/// What an apply waits for.
pub struct Goal<'a> {
    pub pools: Vec<&'a str>,
    pub removed_pools: Vec<&'a str>,
    pub kubeconfig: bool,
    /// How long the change may take to show in the status. Zero if it rolls nothing out.
    pub rollout_delay: Duration,
}

/// A status does not say which change it describes. Just after a write, READY or a failure may
/// still be from before it, so neither counts until the rollout was seen or its delay has passed.
struct Rollout {
    written: Instant,
    delay: Duration,
    was_seen: bool,
}

impl Rollout {
    fn observe(&mut self, object: &Value) {
        self.was_seen |= is_in_progress(object);
    }

    fn status_may_be_stale(&self) -> bool {
        !self.was_seen && self.written.elapsed() < self.delay
    }
}

/// The result of one poll. Each text is the status to report.
enum Progress {
    Ready,
    /// The overview is not READY and HEALTHY.
    ClusterPending(String),
    /// Anything else is still to come.
    Pending(String),
}

pub struct Watch<'a> {
    api: &'a Api,
    cluster: ClusterName<'a>,
    cx: &'a Cx,
    wait: Waiter,
    uses_shared_list: bool,
}

impl<'a> Watch<'a> {
    /// The waits end at the deadline of `cx`.
    pub fn new(api: &'a Api, cluster: ClusterName<'a>, cx: &'a Cx) -> Self {
        let wait = cx.waiter(Duration::MAX).paced(POLLS);
        Self { api, cluster, cx, wait, uses_shared_list: true }
    }

    pub async fn until_set_up(&self) -> Result<()> {
        let started = Instant::now();
        let mut pause = self.cx.waiter(SET_UP).paced(SET_UP_POLLS);
        loop {
            let paused = pause.again("the cluster is being set up; its node pools come next").await;
            if paused.is_err() || started.elapsed() >= SET_UP {
                break;
            }
            let polled = self.api.get(&self.cx.with_timeout(SET_UP), &self.cluster.cluster()).await;
            // These polls can only shorten the pause, so a failed one is ignored.
            let Ok(Some(cluster)) = polled else { continue };
            if has_failed(&cluster) {
                bail!("{}", describe("The cluster", &cluster));
            }
            if !matches!(phase(&cluster), "" | "CREATING") {
                break;
            }
        }
        self.cx.check()
    }

    pub async fn until_ready(&mut self, goal: &Goal<'_>) -> Result<()> {
        let mut rollout =
            Rollout { written: Instant::now(), delay: goal.rollout_delay, was_seen: false };
        loop {
            match self.poll(goal, &mut rollout).await? {
                Progress::Ready => break,
                Progress::ClusterPending(status) => self.pause_for_cluster(status).await?,
                Progress::Pending(status) => self.wait.again(status).await?,
            }
        }
        if goal.kubeconfig {
            self.until_kubeconfig().await?;
        }
        Ok(())
    }

    async fn poll(&mut self, goal: &Goal<'_>, rollout: &mut Rollout) -> Result<Progress> {
        let overview = self.cluster.overview();
        let Some(view) = self.wait.poll(|| self.api.get(self.cx, &overview)).await? else {
            if self.object().await?.is_none() {
                bail!("The cluster has been deleted");
            }
            return Ok(Progress::Pending("the cluster is not registered yet".to_owned()));
        };
        rollout.observe(&view);
        if has_failed(&view) && !rollout.status_may_be_stale() {
            bail!("{}", describe("The cluster", &view));
        }
        if !is_healthy(&view) {
            return Ok(Progress::ClusterPending(describe("the cluster", &view)));
        }

        let pools = self.wait.poll(|| self.api.pools(self.cx, self.cluster)).await?;
        let pools = pools.unwrap_or_default();
        for name in &goal.pools {
            rollout.observe(find_pool(&pools, name));
        }
        if rollout.status_may_be_stale() {
            if let Some(cluster) = self.object().await? {
                rollout.observe(&cluster);
            }
            return Ok(Progress::Pending("the change has not started to roll out".to_owned()));
        }
        let pending = pending_pools(goal, &pools)?;
        if !pending.is_empty() {
            return Ok(Progress::Pending(pending.join("; ")));
        }

        // During an update the overview can stay READY while the cluster's own phase does not.
        if !goal.rollout_delay.is_zero()
            && let Some(cluster) = self.object().await?
        {
            if has_failed(&cluster) {
                bail!("{}", describe("The cluster", &cluster));
            }
            if is_in_progress(&cluster) {
                return Ok(Progress::Pending(describe("the cluster", &cluster)));
            }
        }
        Ok(Progress::Ready)
    }

    async fn object(&mut self) -> Result<Option<Value>> {
        let address = self.cluster.cluster();
        self.wait.poll(|| self.api.get(self.cx, &address)).await
    }

    /// Pauses until the next poll. Where many clusters wait, their shared list says when that is
    /// worthwhile. The list only ends the pause: the cluster's own status decides the outcome.
    async fn pause_for_cluster(&mut self, mut status: String) -> Result<()> {
        let started = Instant::now();
        let mut looks = self.cx.waiter(Duration::MAX).paced(SHARED_POLLS);
        while self.uses_shared_list {
            let shared = self.api.shared_overview(self.cx, self.cluster).await;
            match shared.map_err(|error| error.hint(format!("Last status: {status}")))? {
                Shared::Listed(view) if is_healthy(&view) || has_failed(&view) => {
                    // If the cluster's own status disagrees, the list would say the same again.
                    self.uses_shared_list = false;
                    return Ok(());
                }
                Shared::Listed(_) if started.elapsed() >= SHARED_LIMIT => return Ok(()),
                Shared::Listed(view) => {
                    status = describe("the cluster", &view);
                    looks.again(&status).await?;
                }
                Shared::NotWorthwhile => break,
                Shared::Unavailable => self.uses_shared_list = false,
            }
        }
        self.wait.again(status).await
    }

    async fn until_kubeconfig(&mut self) -> Result<()> {
        loop {
            let kubeconfig = self.wait.poll(|| self.api.kubeconfig(self.cx, self.cluster)).await?;
            let status = kubeconfig.as_ref().map_or("not there yet", |found| &found.status);
            match status {
                READY => return Ok(()),
                "UNAVAILABLE" => {
                    let summary = "The cluster is ready, but its kubeconfig is UNAVAILABLE";
                    return Err(Error::new(summary).hint(
                        "Set `wait_for_kubeconfig = false` in `timeout_policy` to do without it.",
                    ));
                }
                _ => self.wait.again(format!("the kubeconfig is {status}")).await?,
            }
        }
    }
}

/// Null if there is no such pool.
fn find_pool<'a>(pools: &'a [Value], name: &str) -> &'a Value {
    pools.iter().find(|pool| pool["fullName"]["name"] == name).unwrap_or(&Value::Null)
}

/// The status of each pool that is not ready yet, or not gone yet. A failed pool is an error.
fn pending_pools(goal: &Goal<'_>, pools: &[Value]) -> Result<Vec<String>> {
    let status = |name: &str| describe(&format!("pool {name}"), find_pool(pools, name));
    let mut failed = Vec::new();
    let mut pending = Vec::new();
    for name in &goal.pools {
        let pool = find_pool(pools, name);
        if has_failed(pool) {
            failed.push(status(name));
        } else if phase(pool) != READY {
            pending.push(status(name));
        }
    }
    if !failed.is_empty() {
        bail!("A node pool failed: {}", failed.join("; "));
    }
    for name in &goal.removed_pools {
        if !find_pool(pools, name).is_null() {
            pending.push(status(name));
        }
    }
    Ok(pending)
}
