//! Waiting for a cluster, at about one call every five seconds.

use std::time::{Duration, Instant};

use interlock::wait::{Backoff, Waiter};
use interlock::{Cx, Error, Result, bail};
use serde_json::Value;

use crate::api::{Api, ClusterName};
use crate::status::describe;

const POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(5));
/// Pools that are written during set-up race with it, and nothing says when it ends.
const SET_UP: Duration = Duration::from_secs(30);
const SET_UP_POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(10));
const READY: &str = "READY";

fn phase(object: &Value) -> &str {
    object["status"]["phase"]
        .as_str()
        .filter(|phase| !phase.ends_with("UNSPECIFIED"))
        .unwrap_or_default()
}

fn has_failed(object: &Value) -> bool {
    matches!(phase(object), "ERROR" | "UPGRADE_FAILED")
}

pub struct Watch<'a> {
    api: &'a Api,
    cluster: ClusterName<'a>,
    cx: &'a Cx,
    wait: Waiter,
}

/// What an apply waits for.
pub struct Goal<'a> {
    pub pools: Vec<&'a str>,
    pub removed_pools: Vec<&'a str>,
    pub kubeconfig: bool,
    /// The status does not say which change it is about. For this long, READY counts only after
    /// another phase was seen, and a failure only after the same.
    pub doubt: Duration,
}

impl<'a> Watch<'a> {
    /// The waits end with `cx`.
    pub fn new(api: &'a Api, cluster: ClusterName<'a>, cx: &'a Cx) -> Self {
        Self { api, cluster, cx, wait: cx.waiter(Duration::MAX).paced(POLLS) }
    }

    async fn object(&mut self) -> Result<Option<Value>> {
        let (api, cx, address) = (self.api, self.cx, self.cluster.cluster());
        self.wait.poll(|| api.get(cx, &address)).await
    }

    pub async fn until_set_up(&self) -> Result<()> {
        let started = Instant::now();
        let mut pause = self.cx.waiter(SET_UP).paced(SET_UP_POLLS);
        while pause.again("the cluster is being set up; its node pools come next").await.is_ok()
            && started.elapsed() < SET_UP
        {
            // These polls can only shorten the pause, so one that fails is of no account.
            match self
                .api
                .get(&self.cx.with_timeout(SET_UP), &self.cluster.cluster())
                .await
                .ok()
                .flatten()
            {
                Some(cluster) if has_failed(&cluster) => {
                    bail!("{}", describe("The cluster", &cluster))
                }
                Some(cluster) if !matches!(phase(&cluster), "" | "CREATING") => break,
                _ => {}
            }
        }
        self.cx.check()
    }

    pub async fn until_ready(&mut self, goal: &Goal<'_>) -> Result<()> {
        let (api, cx, cluster, overview) =
            (self.api, self.cx, self.cluster, self.cluster.overview());
        let (started, mut has_moved) = (Instant::now(), false);
        loop {
            let in_doubt = |has_moved: bool| !has_moved && started.elapsed() < goal.doubt;
            let Some(view) = self.wait.poll(|| api.get(cx, &overview)).await? else {
                self.object().await?.ok_or_else(|| Error::new("The cluster has been deleted"))?;
                self.wait.again("the cluster is not registered yet").await?;
                continue;
            };
            let is_settled =
                |object: &Value| matches!(phase(object), "" | READY) || has_failed(object);
            has_moved |= !is_settled(&view);
            if has_failed(&view) && !in_doubt(has_moved) {
                bail!("{}", describe("The cluster", &view));
            }
            if phase(&view) != READY || view["status"]["health"] != "HEALTHY" {
                self.wait.again(describe("the cluster", &view)).await?;
                continue;
            }

            let pools = self.wait.poll(|| api.pools(cx, cluster)).await?.unwrap_or_default();
            let pool = |name: &str| pools.iter().find(|pool| pool["fullName"]["name"] == name);
            has_moved |=
                goal.pools.iter().filter_map(|name| pool(name)).any(|pool| !is_settled(pool));
            if in_doubt(has_moved) {
                has_moved = self.object().await?.is_some_and(|cluster| !is_settled(&cluster));
                self.wait.again("the change has not started to roll out").await?;
                continue;
            }
            let state =
                |name: &&str| describe(&format!("pool {name}"), pool(name).unwrap_or(&Value::Null));
            let failed: Vec<String> = goal
                .pools
                .iter()
                .filter(|name| pool(name).is_some_and(has_failed))
                .map(state)
                .collect();
            if !failed.is_empty() {
                bail!("A node pool failed: {}", failed.join("; "));
            }
            let unready =
                goal.pools.iter().filter(|name| pool(name).is_none_or(|pool| phase(pool) != READY));
            let pending: Vec<String> = unready
                .chain(goal.removed_pools.iter().filter(|name| pool(name).is_some()))
                .map(state)
                .collect();
            if !pending.is_empty() {
                self.wait.again(pending.join("; ")).await?;
                continue;
            }
            // During an update the overview can stay READY while the cluster's own phase does not.
            let own = if goal.doubt.is_zero() { None } else { self.object().await? };
            match own.filter(|cluster| !matches!(phase(cluster), "" | READY)) {
                Some(cluster) if has_failed(&cluster) => {
                    bail!("{}", describe("The cluster", &cluster))
                }
                Some(cluster) => self.wait.again(describe("the cluster", &cluster)).await?,
                None => break,
            }
        }
        if goal.kubeconfig { self.until_kubeconfig().await } else { Ok(()) }
    }

    async fn until_kubeconfig(&mut self) -> Result<()> {
        let (api, cx, cluster) = (self.api, self.cx, self.cluster);
        loop {
            match self
                .wait
                .poll(|| api.kubeconfig(cx, cluster))
                .await?
                .map(|found| found.status)
                .as_deref()
            {
                Some(READY) => return Ok(()),
                Some("UNAVAILABLE") => {
                    let error =
                        Error::new("The cluster is ready, but its kubeconfig is UNAVAILABLE");
                    return Err(error.hint(
                        "Set `wait_for_kubeconfig = false` in `timeout_policy` to do without it.",
                    ));
                }
                status => {
                    self.wait
                        .again(format!("the kubeconfig is {}", status.unwrap_or("not there yet")))
                        .await?
                }
            }
        }
    }
}
