//! Stored objects as replies show them.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::phases::{CREATING, DELETING, READY};
use super::store::{Record, Store, millis};
use super::{FAILURE_MESSAGE, FAILURE_REASON, Kind, Outcome, fleet, gitops};
use crate::clock::rfc3339;

/// With its status, and a cluster with its pools.
pub fn whole(store: &Store, record: &Record) -> Value {
    let mut object = record.object.clone();
    if record.key.kind.has_phases() {
        object["status"] = status(store, record, record.life.phase);
    }
    if record.key.kind == Kind::Namespace {
        object["status"] = fleet::namespace_status(record);
    }
    if record.key.kind == Kind::Cluster {
        let pools = store.pools(record).map(|pool| {
            let mut info = json!({"name": pool.key.name});
            if let Some(description) = pool.object["meta"].get("description") {
                info["description"] = description.clone();
            }
            json!({"info": info, "spec": pool.object["spec"]})
        });
        object["spec"]["topology"]["nodePools"] = pools.collect();
    }
    object
}

pub fn served(store: &Store, record: &Record) -> Value {
    let mut object = whole(store, record);
    if matches!(record.key.kind, Kind::Secret | Kind::Credential) {
        gitops::blank(&record.key, &mut object["spec"]);
    }
    object
}

fn status(store: &Store, record: &Record, phase: &str) -> Value {
    let since = rfc3339(record.life.since / 1000);
    let mut ready = json!({"type": "Ready", "status": "TRUE", "lastTransitionTime": since});
    let outcome = store.outcome(record);
    let stuck = outcome == Outcome::Unhealthy || (outcome == Outcome::NeverReady && phase != READY);
    if stuck || phase != READY {
        ready["status"] = "FALSE".into();
    }
    if stuck || record.life.has_failed() {
        ready["severity"] = "ERROR".into();
        ready["reason"] = FAILURE_REASON.into();
        ready["message"] = FAILURE_MESSAGE.into();
    }
    json!({"phase": phase, "conditions": {"Ready": ready}})
}

fn has_been_up_for(store: &Store, cluster: &Record, time: Duration) -> bool {
    cluster.life.created.is_some_and(|at| at + millis(time) <= store.clock.millis())
}

/// The generic view, which has no UPDATING.
pub fn overview(store: &Store, cluster: &Record) -> Value {
    if cluster.key.kind == Kind::Attached {
        return cluster.object.clone();
    }
    let phase = match cluster.life.phase {
        DELETING => DELETING,
        _ if cluster.life.created.is_none() => CREATING,
        "UPDATING" => READY,
        phase => phase,
    };
    let mut status = status(store, cluster, phase);
    status["type"] = "PROVISIONED".into();
    status["kubernetesProvider"] = json!({"type": "VMWARE_TANZU_KUBERNETES_GRID_SERVICE"});
    status["health"] = match store.outcome(cluster) {
        _ if !has_been_up_for(store, cluster, store.settings.health_time) => "HEALTH_UNSPECIFIED",
        Outcome::Unhealthy => "UNHEALTHY",
        _ if phase == "ERROR" => "UNHEALTHY",
        _ => "HEALTHY",
    }
    .into();
    let object = &cluster.object;
    let spec = json!({"clusterGroupName": object["spec"]["clusterGroupName"]});
    json!({"fullName": object["fullName"], "meta": object["meta"], "spec": spec, "status": status})
}

pub fn kubeconfig(store: &Store, cluster: &Record) -> Value {
    let name = &cluster.key.name;
    let status = match store.outcome(cluster) {
        _ if cluster.life.created.is_none() => CREATING,
        _ if !has_been_up_for(store, cluster, store.settings.kubeconfig_time) => "PENDING",
        Outcome::KubeconfigPending => "PENDING",
        Outcome::KubeconfigUnavailable => "UNAVAILABLE",
        _ => READY,
    };
    if status != READY {
        return json!({"status": status, "msg": format!("the kubeconfig of {name} is not ready")});
    }
    cluster.kubeconfig.clone().unwrap_or_else(|| {
        let endpoint = format!("https://{name}.clusters.invalid:6443");
        let yaml = format!(
            "apiVersion: v1\nkind: Config\ncurrent-context: {name}\n\
             clusters:\n- name: {name}\n  cluster: {{server: '{endpoint}'}}\n\
             contexts:\n- name: {name}\n  context: {{cluster: {name}, user: tmc}}\n\
             users:\n- name: tmc\n  user:\n    \
             exec: {{apiVersion: client.authentication.k8s.io/v1beta1, command: tanzu}}\n"
        );
        json!({"status": READY, "endpoint": endpoint, "kubeconfig": BASE64_STANDARD.encode(yaml)})
    })
}
