//! What is particular to workspaces, namespaces, Helm and package repositories.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::phases::CREATING;
use super::store::{Key, Record, Store, millis, take, text};
use super::{FAILURE_MESSAGE, Kind, Outcome, PACKAGE_NAMESPACE};

pub const ATTACHING: &str = "ATTACHING";

pub fn accept_namespace(store: &Store, spec: &Value) -> Result<()> {
    let workspace = text(&spec["workspaceName"]);
    match store.named(Kind::Workspace, workspace) {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::invalid(format!("no workspace {workspace:?}"))),
    }
}

pub fn namespace_status(namespace: &Record) -> Value {
    let mut status = json!({"phase": namespace.life.phase});
    if namespace.life.has_failed() {
        status["phaseInfo"] = FAILURE_MESSAGE.into();
    }
    status
}

/// The routes below a new namespace answer 404 until its cluster has it.
pub fn require_namespace_set_up(store: &Store, namespace: &Key) -> Result<()> {
    if let Ok(index) = store.find(namespace)
        && matches!(store.records[index].life.phase, CREATING | ATTACHING)
    {
        return Err(Error::missing("namespace", &namespace.name));
    }
    Ok(())
}

pub fn require_workspace_unused(store: &Store, workspace: &str) -> Result<()> {
    let is_member = |namespace: &Record| namespace.object["spec"]["workspaceName"] == workspace;
    let is_draining =
        store.workspaces_in_use.get(workspace).is_some_and(|until| store.clock.millis() < *until);
    if workspace == "default" || is_draining || store.of_kind(Kind::Namespace).any(is_member) {
        return Err(Error::precondition(format!("workspace {workspace:?} is still in use")));
    }
    Ok(())
}

/// A deleted namespace leaves the API at once, but its workspace stays in use for a while.
pub fn start_draining(store: &mut Store, namespace: usize) {
    let workspace = text(&store.records[namespace].object["spec"]["workspaceName"]).to_owned();
    let until = store.clock.millis() + millis(store.settings.namespace_delete_time);
    store.workspaces_in_use.insert(workspace, until);
}

/// The report of a cluster's package agent. It is missing at first, and then blank for a while.
pub fn packages(store: &Store, key: &Key) -> Result<Value> {
    let cluster = store.owner(key).ok_or_else(|| Error::missing("cluster", &key.cluster))?;
    let Some(created) = cluster.life.created else { return Ok(json!({})) };
    if store.outcome(cluster) == Outcome::PackagesPending {
        return Ok(json!({}));
    }
    let mut status = json!({});
    if created + millis(store.settings.package_time) <= store.clock.millis() {
        status["packageRepositoryGlobalNamespace"] = PACKAGE_NAMESPACE.into();
    }
    let full_name = json!({
        "clusterName": key.cluster,
        "managementClusterName": key.management_cluster,
        "provisionerName": key.provisioner,
    });
    Ok(json!({"tanzuPackages": [{"fullName": full_name, "status": status}], "totalCount": "1"}))
}

pub fn accept_repository(key: &Key, spec: &Value) -> Result<()> {
    if key.namespace != PACKAGE_NAMESPACE {
        return Err(Error::invalid(format!("{:?} is not the package namespace", key.namespace)));
    }
    if text(&spec["imgpkgBundle"]["image"]).is_empty() {
        return Err(Error::invalid("spec.imgpkgBundle.image is missing"));
    }
    Ok(())
}

pub fn set_availability(store: &mut Store, sent: &Value) -> Result<usize> {
    let index = store.find(&Key::new(Kind::Repository, &sent["fullName"]))?;
    let status = &mut store.records[index].object["status"];
    match sent["disabled"] {
        Value::Bool(true) => status["disabled"] = true.into(),
        Value::Bool(false) | Value::Null => drop(take(status, "disabled")),
        _ => return Err(Error::invalid("disabled is not a bool")),
    }
    store.touch(index);
    Ok(index)
}
