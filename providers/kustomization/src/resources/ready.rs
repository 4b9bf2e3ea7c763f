//! Waiting until an object has rolled out, or has the conditions that were asked for.

use std::time::Duration;

use interlock::{Error, Result, ResultExt, Set, bail};
use interlock_kube::{Change, Watch};
use serde_json::Value;

use super::create::POLLS;
use super::manifest::text_at;
use super::target::{Target, is_unserved};
use crate::id::ObjectId;

/// What makes an object ready.
pub struct Goal {
    /// Whether a workload must have rolled out.
    pub rollout: bool,
    /// Such as `Ready` or `Degraded=False`.
    pub conditions: Vec<String>,
}

pub fn is_workload(id: &ObjectId) -> bool {
    id.group == "apps" && matches!(id.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet")
}

pub fn is_job(id: &ObjectId) -> bool {
    id.group == "batch" && id.kind == "Job"
}

/// The condition's type and the status that it must have.
fn split(condition: &str) -> (&str, &str) {
    condition.split_once('=').unwrap_or((condition, "True"))
}

pub fn check_conditions(conditions: &Set<String>) -> Result<()> {
    match conditions.iter().find(|text| matches!(split(text), ("", _) | (_, ""))) {
        Some(odd) => {
            bail!("{odd:?} is not a condition; write one like \"Ready\" or \"Degraded=False\"")
        }
        None => Ok(()),
    }
}

/// A watch sees even a state that lasts a moment, as that of a Job which is deleted when it ends.
pub async fn wait(goal: &Goal, target: &Target<'_>, written: Value) -> Result<()> {
    let id = &target.manifest.id;
    let not_ready = format!("{} {} was written, but did not become ready", id.kind, id.name);
    watch(goal, target, &written).await.context(not_ready)
}

async fn watch(goal: &Goal, target: &Target<'_>, written: &Value) -> Result<()> {
    let id = &target.manifest.id;
    let Some(mut why) = lacks(goal, id, written)? else { return Ok(()) };
    let mut watch = Watch::after(target.cluster, &target.kind, written);
    let mut waiter = target.cx.waiter(Duration::MAX).paced(POLLS);
    loop {
        if !watch.is_polling() {
            waiter = waiter.paced(POLLS);
        }
        waiter.again(&why).await?;
        let changes = match watch.next(target.cx).await {
            Ok(changes) => changes,
            // A server that is starting does not serve custom kinds yet.
            Err(error) if is_unserved(&error) => continue,
            Err(error) => return Err(waiter.with_last_status(error)),
        };
        for change in changes {
            if let Change::Exists(live) | Change::Deleted(Some(live)) = &change {
                match lacks(goal, id, live)? {
                    Some(lack) => why = lack,
                    None => return Ok(()),
                }
            }
            if let Change::Deleted(_) = change {
                return Err(Error::new("It was deleted").hint(format!("Last status: {why}")));
            }
        }
    }
}

/// Why the object is not ready yet. An error if it never will be.
pub fn lacks(goal: &Goal, id: &ObjectId, live: &Value) -> Result<Option<String>> {
    let mut wanted = goal.conditions.iter().map(|text| split(text)).peekable();
    let rolls_out = goal.rollout && is_workload(id);
    let generation = &live["metadata"]["generation"];
    let is_stale = |part: &Value| {
        part["observedGeneration"].as_i64().is_some_and(|seen| Some(seen) < generation.as_i64())
    };
    let is_unseen = rolls_out && live["status"]["observedGeneration"].is_null();
    if is_unseen || ((rolls_out || wanted.peek().is_some()) && is_stale(&live["status"])) {
        return Ok(Some("Its controller has not seen the change yet".into()));
    }
    let conditions = live["status"]["conditions"].as_array().map_or(&[][..], Vec::as_slice);
    let find =
        |name: &str| conditions.iter().find(|c| text_at(c, "/type").eq_ignore_ascii_case(name));
    if rolls_out && let Some(why) = rollout(&id.kind, live) {
        let trouble = conditions
            .iter()
            .filter(|c| (c["status"] == "False") != (c["type"] == "ReplicaFailure"));
        return Ok(Some(
            [why].into_iter().chain(trouble.map(describe)).collect::<Vec<_>>().join("; "),
        ));
    }
    for (name, status) in wanted {
        let found = find(name);
        if found.is_some_and(|c| text_at(c, "/status").eq_ignore_ascii_case(status) && !is_stale(c))
        {
            continue;
        }
        if let Some(failed) =
            find("Failed").filter(|failed| is_job(id) && failed["status"] == "True")
        {
            return Err(Error::new(format!("The Job failed: {}", describe(failed))));
        }
        return Ok(Some(found.map_or_else(|| format!("It has no condition {name}"), describe)));
    }
    Ok(None)
}

fn describe(condition: &Value) -> String {
    let [name, status, reason, message] =
        ["/type", "/status", "/reason", "/message"].map(|p| text_at(condition, p));
    format!("{name} is {status} {reason} {message}").trim_end().to_owned()
}

fn rollout(kind: &str, live: &Value) -> Option<String> {
    let count = |name: &str| live["status"][name].as_i64().unwrap_or(0);
    let strategy = &live["spec"]["updateStrategy"];
    let (wanted, updated, available, present) = match kind {
        "DaemonSet" => {
            let wanted = count("desiredNumberScheduled");
            let ready = count("numberReady").min(wanted.saturating_sub(count("numberUnavailable")));
            (wanted, count("updatedNumberScheduled"), ready, wanted)
        }
        _ => {
            let wanted = live["spec"]["replicas"].as_i64().unwrap_or(1);
            let available =
                count("availableReplicas").min(wanted.saturating_sub(count("unavailableReplicas")));
            (wanted, count("updatedReplicas"), available, count("replicas"))
        }
    };
    // These strategies leave old pods in place on purpose.
    let held_back = if strategy["type"] == "OnDelete" {
        wanted
    } else {
        strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0)
    };
    if updated < wanted.saturating_sub(held_back) {
        Some(format!("{updated} of {wanted} replicas are updated"))
    } else if present > wanted {
        Some(format!("{} old replicas are still there", present.saturating_sub(wanted)))
    } else if available < wanted {
        Some(format!("{} of {wanted} replicas are available", available.max(0)))
    } else {
        None
    }
}
