//! Runs a sync, one attempt at a time.

use serde_json::{Value, json};

use super::comparison::{self, Place};
use crate::argocd::objects::Objects;
use crate::argocd::remote::BROKEN;
use crate::argocd::replica::Cluster;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::shape::{list, text};

struct Attempt {
    phase: &'static str,
    message: String,
    resources: Vec<Value>,
}

pub fn advance(cluster: &Cluster, objects: &mut Objects, application: &mut Value) {
    let (operation, now) = (application["operation"].clone(), objects.resources.now());
    if application["status"]["operationState"]["phase"] != "Running" {
        application["status"]["operationState"] =
            json!({"operation": operation, "phase": "Running", "startedAt": now});
        return;
    }
    let Attempt { phase, mut message, resources } = attempt(cluster, objects, application);
    let namespace_metadata = application["spec"]["syncPolicy"]["managedNamespaceMetadata"].clone();
    let state = &mut application["status"]["operationState"];
    state["syncResult"] = operation["sync"].clone();
    state["syncResult"]["resources"] = resources.into();
    state["syncResult"]["managedNamespaceMetadata"] = namespace_metadata;
    let retries = state["retryCount"].as_i64().unwrap_or(0);
    let limit = operation["retry"]["limit"].as_i64().unwrap_or(0);
    state["finishedAt"] = json!(now);
    if phase != "Succeeded" && (retries < limit || limit < 0) {
        state["retryCount"] = (retries + 1).into();
        state["message"] = format!("{message}. Retrying attempt #{} at {now}.", retries + 1).into();
        return;
    }
    if phase != "Succeeded" && retries > 0 {
        message = format!("{message} (retried {retries} times).");
    }
    state["phase"] = phase.into();
    state["message"] = message.into();
    if phase == "Succeeded" && operation["sync"]["dryRun"] != true {
        remember(application);
    }
    application["operation"] = Value::Null;
    // The status still describes the time before the sync, until the next step.
    objects.outdated.insert(comparison::tracking_id(application));
    objects.resources.enqueue(Key::of(Kind::Application, application));
}

fn attempt(cluster: &Cluster, objects: &mut Objects, application: &Value) -> Attempt {
    let wanted = match comparison::wanted(cluster, objects, application) {
        Ok(wanted) => wanted,
        Err(problem) => {
            let message = format!("{}: {}", problem.kind, problem.message);
            return Attempt { phase: "Error", message, resources: Vec::new() };
        }
    };
    let sync = &application["operation"]["sync"];
    let mut deployed = objects.deployed.clone();
    if list(&sync["syncOptions"]).contains(&json!("CreateNamespace=true")) {
        let namespace = text(&application["spec"]["destination"]["namespace"]);
        objects.resources.namespaces.insert(namespace.to_owned());
    }
    let (mut resources, mut failures) = (Vec::new(), Vec::new());
    for surplus in comparison::live(objects, application).difference(&wanted) {
        resources.push(if sync["prune"] == true {
            deployed.remove(surplus);
            result(surplus, "Pruned", "Succeeded", "pruned")
        } else {
            result(surplus, "PruneSkipped", "Succeeded", "ignored (requires pruning)")
        });
    }
    for place in &wanted {
        if let Some(reason) = refusal(objects, place) {
            resources.push(result(place, "SyncFailed", "Failed", &reason));
            failures.push(reason);
            continue;
        }
        let before = deployed.insert(place.clone(), comparison::tracking_id(application));
        let verb = if before.is_some() { "unchanged" } else { "created" };
        resources.push(result(
            place,
            "Synced",
            "Running",
            &format!("configmap/{} {verb}", place.1),
        ));
    }
    if sync["dryRun"] != true {
        objects.deployed = deployed;
    }
    if failures.is_empty() {
        let message = "successfully synced (all tasks run)".to_owned();
        return Attempt { phase: "Succeeded", message, resources };
    }
    let message = format!("one or more objects failed to apply, reason: {}", failures.join(","));
    Attempt { phase: "Failed", message, resources }
}

fn refusal(objects: &Objects, (namespace, name): &Place) -> Option<String> {
    if !objects.resources.namespaces.contains(namespace) {
        return Some(format!("namespaces {namespace:?} not found"));
    }
    (name == BROKEN).then(|| {
        format!(
            "ConfigMap {name:?} is invalid: data[not a key]: Invalid value: \"not a key\": a valid \
             config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. 'key.name',  \
             or 'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')"
        )
    })
}

fn result((namespace, name): &Place, status: &str, phase: &str, message: &str) -> Value {
    json!({
        "group": "",
        "version": "v1",
        "kind": "ConfigMap",
        "namespace": namespace,
        "name": name,
        "status": status,
        "message": message,
        "hookPhase": phase,
        "syncPhase": "Sync",
    })
}

fn remember(application: &mut Value) {
    let state = &application["status"]["operationState"];
    let mut history = list(&application["status"]["history"]).to_vec();
    let mut entry = state["operation"]["sync"].clone();
    entry["id"] = history.last().and_then(|last| last["id"].as_i64()).map_or(0, |id| id + 1).into();
    entry["deployStartedAt"] = state["startedAt"].clone();
    entry["deployedAt"] = state["finishedAt"].clone();
    entry["initiatedBy"] = state["operation"]["initiatedBy"].clone();
    history.push(entry);
    let limit = application["spec"]["revisionHistoryLimit"].as_u64().unwrap_or(10) as usize;
    application["status"]["history"] = history[history.len().saturating_sub(limit)..].into();
}
