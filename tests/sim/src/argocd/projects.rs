//! The project routes.

use serde_json::{Map, Value, json};

use super::auth::Caller;
use super::error::{Code, Result, refuse};
use super::replica::{Cluster, Replica};
use super::resources::Kind;
use super::shape::{SPEC, list_mut, text};
use super::store::NAMESPACE;
use super::{Application, entries, policy, usage, validate, windows};

pub fn list(cluster: &Cluster, caller: &Caller) -> Value {
    let mut names = cluster.store.lock().names();
    names.retain(|name| caller.require("projects", "get", name).is_ok());
    let items: Vec<_> =
        names.iter().filter_map(|name| cluster.read(name).ok()).map(answer).collect();
    json!({"metadata": {}, "items": (!items.is_empty()).then_some(items)})
}

pub fn get(cluster: &Cluster, caller: &Caller, name: &str) -> Result<Value> {
    caller.require("projects", "get", name)?;
    let mut project = cluster.read(name)?;
    entries::normalise(&mut project);
    Ok(answer(project))
}

/// The detailed view, without the project's repositories and clusters.
pub fn get_cached(cluster: &Cluster, caller: &Caller, name: &str) -> Result<Value> {
    caller.require("projects", "get", name)?;
    let Some(mut project) = cluster.store.lock().cached(name).cloned() else {
        return Err(Code::NotFound.because(format!("appproject.argoproj.io {name:?} not found")));
    };
    entries::normalise(&mut project);
    Ok(serde_json::json!({"project": answer(project)}))
}

pub fn create(cluster: &Cluster, caller: &Caller, request: &Value) -> Result<Value> {
    let project = payload(request)?;
    let name = text(&project["metadata"]["name"]);
    caller.require("projects", "create", name)?;
    validate::project(&project).map_err(|error| match error.code {
        Code::Unknown => Code::Unknown.because(format!("error validating project: {error}")),
        _ => error,
    })?;
    let created = cluster.store.lock().create(project.clone());
    if !created.as_ref().is_err_and(|error| error.code == Code::AlreadyExists) {
        return created.map(answer);
    }
    let mut existing = cluster.read(name)?;
    if request["upsert"] == true {
        caller.require("projects", "update", name)?;
        existing["spec"] = project["spec"].clone();
        return cluster.write(existing).map(answer);
    }
    if existing["spec"] != project["spec"] {
        return Err(SPEC.differs("project", &existing["spec"], &project["spec"]));
    }
    Ok(answer(existing))
}

pub async fn update(replica: &Replica, caller: &Caller, name: &str, body: &Value) -> Result<Value> {
    let mut project = payload(body)?;
    project["metadata"]["name"] = name.into();
    caller.require("projects", "update", name)?;
    // Only the body is normalised, so tokens that it leaves out are revoked.
    entries::normalise(&mut project);
    validate::project(&project)?;
    let _lock = replica.lock_project(name).await;
    let cluster = &replica.cluster;
    let old = cluster.read(name)?;
    usage::check_update(&users(cluster, name), &old["spec"], &project["spec"])?;
    cluster.write(project).map(answer)
}

pub fn delete(cluster: &Cluster, caller: &Caller, name: &str) -> Result<Value> {
    if name == "default" {
        refuse!(InvalidArgument, "name 'default' is reserved and cannot be deleted");
    }
    caller.require("projects", "delete", name)?;
    cluster.read(name)?;
    if let count @ 1.. = users(cluster, name).len() {
        refuse!(InvalidArgument, "project is referenced by {count} applications");
    }
    cluster.store.lock().delete(name)?;
    Ok(json!({}))
}

/// The request's project, with the server's rewrites.
fn payload(request: &Value) -> Result<Value> {
    let Some(mut project) = request.get("project").cloned() else {
        refuse!(InvalidArgument, "missing payload 'project' in request");
    };
    for role in list_mut(&mut project, "/spec/roles") {
        for rule in list_mut(role, "/policies") {
            *rule = policy::respace(text(rule)).into();
        }
    }
    list_mut(&mut project, "/spec/syncWindows").iter_mut().for_each(windows::settle_time_zone);
    Ok(project)
}

fn users(cluster: &Cluster, name: &str) -> Vec<Application> {
    let objects = cluster.objects.lock();
    // The server overlooks applications in other namespaces.
    let all = objects.resources.all(Kind::Application);
    let own = all.filter(|application| application["metadata"]["namespace"] == NAMESPACE);
    own.map(Application::stored).filter(|application| application.project == name).collect()
}

/// Adds `managedFields`, which a client must put up with. One manager owns everything here.
fn answer(mut project: Value) -> Value {
    let keys = project["spec"].as_object().into_iter().flat_map(Map::keys);
    let keys = keys.map(|key| format!("f:{key}")).chain([".".to_owned()]);
    let spec: Value = keys.map(|key| (key, json!({}))).collect();
    project["metadata"]["managedFields"] = json!([{
        "manager": "argocd-server",
        "operation": "Update",
        "apiVersion": "argoproj.io/v1alpha1",
        "time": project["metadata"]["creationTimestamp"],
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:spec": spec, "f:status": {}},
    }]);
    project
}
