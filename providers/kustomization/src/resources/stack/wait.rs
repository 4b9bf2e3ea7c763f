//! Waiting until all the objects of a stack are ready.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use interlock::{Error, Result, ResultExt};
use interlock_kube::Kind;
use serde_json::Value;

use super::input::Build;
use super::inventory::Contents;
use super::scope::Scope;
use super::{listed, listing};
use crate::id::ObjectId;
use crate::resources::create::POLLS;
use crate::resources::kinds;
use crate::resources::manifest::Manifest;
use crate::resources::ready::{self, Goal};

const READY: &str = "Ready";

/// `jobs` are the Jobs that this apply wrote, as they were then.
pub async fn until_ready(
    scope: Scope<'_>,
    build: &Build,
    jobs: BTreeMap<String, Value>,
) -> Result<()> {
    let objects = build.objects.iter().filter(|(_, declared)| is_awaited(scope, &declared.id));
    let mut pending: Contents =
        objects.map(|(id, declared)| (id.clone(), declared.id.clone())).collect();
    let reporting = kinds_that_report_readiness(scope, &pending).await;
    let not_ready = format!("{} is applied, but did not become ready", scope.set.name());
    let mut waiter = scope.cx.waiter(Duration::MAX).paced(POLLS);
    while !pending.is_empty() {
        let inspect = |id: &ObjectId, _: &Kind, live: Value| {
            ready::lacks(&goal(scope, id, &live, &reporting), id, &live)
        };
        let polled = listing::read(scope, &pending, inspect).await;
        let mut lacks =
            polled.map_err(|error| waiter.with_last_status(error)).context(&not_ready)?;
        let mut reasons = Vec::new();
        for (key, id) in std::mem::take(&mut pending) {
            let lack = match (lacks.remove(&key), jobs.get(&key)) {
                (Some(lack), _) => lack,
                (None, Some(written)) => {
                    replay(scope, &id, written.clone(), &reporting).await.map(|()| None)
                }
                (None, None) => Err(Error::new("It was deleted")),
            };
            let origin = build.objects.get(&key).map_or(key.clone(), ToString::to_string);
            if let Some(reason) = lack.context(origin).context(&not_ready)? {
                reasons.push(format!("{key}: {reason}"));
                pending.insert(key, id);
            }
        }
        if !reasons.is_empty() {
            let status = format!("waiting for\n{}", listed(reasons.iter()));
            waiter.again(status).await.context(&not_ready)?;
        }
    }
    Ok(())
}

fn is_awaited(scope: Scope<'_>, id: &ObjectId) -> bool {
    let has_status = ready::is_workload(id)
        || ready::is_job(id)
        || id.kind == "Pod"
        || !kinds::is_built_in(&id.group);
    (scope.policy.waits() && has_status) || !scope.policy.conditions(id).is_empty()
}

/// Conditions in `wait_for` take the place of those that `wait` would choose.
fn goal(
    scope: Scope<'_>,
    id: &ObjectId,
    live: &Value,
    reporting: &BTreeSet<(String, String)>,
) -> Goal {
    let mut conditions = scope.policy.conditions(id);
    let mut reported = live["status"]["conditions"].as_array().into_iter().flatten();
    let reports_readiness = reported.any(|condition| condition["type"] == READY)
        || reporting.contains(&(id.group.clone(), id.kind.clone()))
        || id.kind == "Pod";
    let is_at_rest = live["spec"]["suspend"] == true || live["status"]["phase"] == "Succeeded";
    if conditions.is_empty() && !is_at_rest {
        if ready::is_job(id) {
            conditions.push("Complete".to_owned());
        } else if reports_readiness {
            conditions.push(READY.to_owned());
        }
    }
    Goal { rollout: scope.policy.waits(), conditions }
}

/// Follows a Job that is gone through the states that it had since it was `written`.
async fn replay(
    scope: Scope<'_>,
    id: &ObjectId,
    written: Value,
    reporting: &BTreeSet<(String, String)>,
) -> Result<()> {
    let manifest = Manifest::of_id(id.clone());
    let target = scope.target(&manifest).await?.ok_or_else(|| Error::new("It was deleted"))?;
    ready::wait(&goal(scope, id, &written, reporting), &target, written).await
}

/// A new custom resource has no status yet. It will have a `Ready` condition if its CRD shows one
/// in `kubectl get`.
async fn kinds_that_report_readiness(
    scope: Scope<'_>,
    objects: &Contents,
) -> BTreeSet<(String, String)> {
    let mut custom = BTreeMap::new();
    for id in objects.values().filter(|id| !kinds::is_built_in(&id.group)) {
        custom.insert((id.group.clone(), id.kind.clone()), id);
    }
    let mut reporting = BTreeSet::new();
    for (group_kind, id) in custom {
        let definition = definition_of(scope, id).await.unwrap_or_default();
        let versions = definition["spec"]["versions"].as_array().into_iter().flatten();
        let mut columns =
            versions.filter_map(|version| version["additionalPrinterColumns"].as_array()).flatten();
        let shows_ready = |path: &str| {
            path.contains("conditions[") && path.replace('\'', "\"").contains("\"Ready\"")
        };
        if columns.any(|column| column["jsonPath"].as_str().is_some_and(shows_ready)) {
            reporting.insert(group_kind);
        }
    }
    reporting
}

async fn definition_of(scope: Scope<'_>, id: &ObjectId) -> Option<Value> {
    let Scope { cluster, cx, .. } = scope;
    let kind = cluster.kind(cx, &id.group, &id.version, &id.kind).await.ok()??;
    let name = format!("{}.{}", kind.resource, kind.group);
    let route = ["apis", "apiextensions.k8s.io", "v1", "customresourcedefinitions", &name];
    cluster.get(&route).send(cx).await.ok()?.json().ok()
}
