//! Waiting until an application is synced and healthy.

use std::time::Duration;

use interlock::wait::Backoff;
use interlock::{Cx, Error, Result};
use serde_json::Value;

use crate::backend::{Backend, Place, Reading, items, pruned, text};

const POLLS: Backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(3));

#[derive(Debug, PartialEq)]
pub enum Progress {
    Ready,
    Pending(String),
    Failed(String),
}

/// Polls until the call's deadline, whatever a poll fails with. `live` is the application as it
/// was written, and is kept up to date.
pub async fn until_ready(
    backend: &Backend<'_>,
    at: Place<'_>,
    live: &mut Value,
    cx: &Cx,
) -> Result<()> {
    let earlier = live["status"]["operationState"].clone();
    let mut waiter = cx.waiter(Duration::MAX).paced(POLLS);
    loop {
        match progress(live, &earlier) {
            Progress::Ready => return Ok(()),
            Progress::Pending(status) => waiter.again(status).await?,
            Progress::Failed(cause) => {
                return Err(
                    Error::new(format!("The sync of application {} failed", at.name)).hint(cause)
                );
            }
        }
        match backend.find(cx, at, Reading::Current).await {
            Ok(Some(found)) if found["metadata"]["uid"] == live["metadata"]["uid"] => *live = found,
            Ok(_) => {
                return Err(Error::new(format!("Application {} was deleted meanwhile", at.name)));
            }
            Err(error) => {
                cx.check().map_err(|stopped| waiter.with_last_status(stopped))?;
                tracing::warn!("A poll failed: {error}");
            }
        }
    }
}

/// `earlier` is the state of the last operation before this apply.
pub fn progress(application: &Value, earlier: &Value) -> Progress {
    let spec = &application["spec"];
    let status = &application["status"];
    let operation = &status["operationState"];
    let describe = |mut state: String| {
        for condition in items(&status["conditions"]) {
            state += &format!("\n{}: {}", text(&condition["type"]), text(&condition["message"]));
        }
        state
    };
    if !application["operation"].is_null()
        || matches!(text(&operation["phase"]), "Running" | "Terminating")
    {
        return Progress::Pending(describe(format!(
            "a sync is running. {}",
            text(&operation["message"])
        )));
    }

    let is_compared = describes_spec(&status["sync"]["comparedTo"], spec);
    let is_new = operation != earlier && !operation.is_null();
    let result = &operation["syncResult"];
    let is_for_revision =
        ["revision", "revisions"].iter().all(|it| result[it] == status["sync"][it]);
    let sync = text(&status["sync"]["status"]);
    let health = text(&status["health"]["status"]);
    // The controller never repeats a failed sync of the same sources and revision.
    let is_stuck = is_compared && is_for_revision && sync == "OutOfSync";
    let is_for_sources = result.is_null() || has_sources_of(result, spec);
    if matches!(text(&operation["phase"]), "Failed" | "Error")
        && is_for_sources
        && (is_new || is_stuck)
    {
        return Progress::Failed(describe(text(&operation["message"]).to_owned()));
    }

    // The comparison that follows a sync comes a moment after its end.
    let follows_sync =
        is_for_revision || text(&status["reconciledAt"]) >= text(&operation["finishedAt"]);
    if !is_compared || (is_new && !follows_sync) {
        Progress::Pending(describe("Argo CD has not compared the new spec yet".into()))
    } else if sync == "Synced" && health == "Healthy" {
        Progress::Ready
    } else {
        Progress::Pending(describe(format!("it is {sync} and {health}")))
    }
}

fn describes_spec(compared: &Value, spec: &Value) -> bool {
    // Some servers add the cluster's address to a destination that has its name.
    let cluster = if text(&spec["destination"]["name"]).is_empty() { "server" } else { "name" };
    let agrees =
        |member| text(&compared["destination"][member]) == text(&spec["destination"][member]);
    let ignored = &compared["ignoreDifferences"];
    agrees(cluster)
        && agrees("namespace")
        && has_sources_of(compared, spec)
        && (ignored.is_null() || pruned(ignored) == pruned(&spec["ignoreDifferences"]))
}

fn has_sources_of(seen: &Value, spec: &Value) -> bool {
    let hydrated = &spec["sourceHydrator"]["syncSource"];
    if hydrated.is_object() {
        return seen["source"]["path"] == hydrated["path"]
            && seen["source"]["targetRevision"] == hydrated["targetBranch"];
    }
    let member = if items(&spec["sources"]).is_empty() { "source" } else { "sources" };
    pruned(&seen[member]) == pruned(&spec[member])
}

#[cfg(test)]
mod tests;
