//! The routes of one application.

pub mod admission;
mod listing;
pub mod shape;
pub mod syncing;

use serde_json::{Value, json};

pub use self::listing::{list, watch};
pub use self::syncing::sync;
use super::delivery::Call;
use super::error::{Code, Error, Result, refuse};
use super::objects::Objects;
use super::patch;
use super::resources::{Key, Kind};
use super::shape::{list as items_of, list_mut, text};
use super::store::is_terminating;

/// The annotation that asks the controller to compare again.
pub const REFRESH: &str = "argocd.argoproj.io/refresh";
/// The finalizer that deletes an application's resources. A policy may follow it after a slash.
pub const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

pub async fn get(call: &Call<'_>, name: &str) -> Result<Value> {
    let key = Key::new(Kind::Application, &call.query("appNamespace"), name);
    let projects = listing::projects(call);
    if projects.len() > 1 {
        refuse!(
            InvalidArgument,
            "multiple projects specified - the get endpoint accepts either zero or one project"
        );
    }
    let mut events = {
        let mut objects = call.cluster.objects.lock();
        let mut application = addressed(call, &objects, &key, &projects.concat())?;
        let Some(refresh) = call.request.parameter("refresh") else {
            return Ok(answer(with_health(&objects, application)));
        };
        let depth = if refresh == "hard" { "hard" } else { "normal" };
        application["metadata"]["annotations"][REFRESH] = depth.into();
        objects.resources.update(Kind::Application, &application)?;
        objects.resources.watch()
    };
    while let Some((_, application)) = events.recv().await {
        let is_refreshed = application["metadata"]["annotations"][REFRESH].is_null();
        if Key::of(Kind::Application, &application) == key && is_refreshed {
            return Ok(answer(with_health(&call.cluster.objects.lock(), application)));
        }
    }
    refuse!(Unknown, "application refresh deadline exceeded")
}

pub fn create(call: &Call) -> Result<Value> {
    let (mut objects, mut application) = (call.cluster.objects.lock(), call.body.clone());
    require(call, "create", &application)?;
    admission::project(call.cluster, &application)?;
    admission::admit(call.cluster, &objects, &mut application, depth(call)?)
        .map_err(|error| error.unless_coded("error while validating and normalizing app"))?;
    Key::of(Kind::Application, &application).require_enabled()?;
    application["operation"] = Value::Null;
    match objects.resources.create(Kind::Application, &application) {
        Ok(created) => return Ok(answer(created)),
        Err(error) if error.code == Code::AlreadyExists => {}
        Err(error) => return Err(error.within("error creating application")),
    }
    let mut existing = objects.resources.get(&Key::of(Kind::Application, &application))?;
    if is_same(&existing, &application) {
        return Ok(answer(existing));
    }
    if call.flag("upsert")? != Some(true) {
        refuse!(
            InvalidArgument,
            "existing application spec is different, use upsert flag to force update"
        );
    }
    require(call, "update", &application)?;
    upsert(&mut existing, &application);
    objects.resources.update(Kind::Application, &existing).map(answer)
}

pub fn update(call: &Call, name: &str) -> Result<Value> {
    let mut application = call.body.clone();
    application["metadata"]["name"] = name.into();
    replace(
        call,
        &mut call.cluster.objects.lock(),
        application,
        depth(call)?,
        &call.query("project"),
    )
}

pub fn patch(call: &Call, name: &str) -> Result<Value> {
    let (mut objects, project) = (call.cluster.objects.lock(), text(&call.body["project"]));
    let key = Key::new(Kind::Application, text(&call.body["appNamespace"]), name);
    let mut application = addressed(call, &objects, &key, project)?;
    match (text(&call.body["patchType"]), text(&call.body["patch"]).parse()) {
        ("merge", Ok(change)) => patch::merge(&mut application, &change),
        ("merge", Err(_)) => refuse!(Unknown, "error calculating merge patch: Invalid JSON Patch"),
        ("json" | "", Ok(steps @ Value::Array(_))) => patch::apply(&mut application, &steps)
            .map_err(|reason| Code::Unknown.because(format!("error applying patch: {reason}")))?,
        ("json" | "", _) => {
            refuse!(Unknown, "error decoding json patch: it is not a list of steps")
        }
        (other, _) => refuse!(InvalidArgument, "Patch type '{other}' is not supported"),
    }
    let application = Kind::Application.shaped(&application).map_err(|error| {
        Code::Unknown.because(format!("error unmarshaling patched app: {error}"))
    })?;
    replace(call, &mut objects, application, admission::Depth::Manifests, project)
}

pub fn delete(call: &Call, name: &str) -> Result<Value> {
    let mut objects = call.cluster.objects.lock();
    let key = Key::new(Kind::Application, &call.query("appNamespace"), name);
    let mut application = addressed(call, &objects, &key, &call.query("project"))?;
    require(call, "delete", &application)?;
    let mut finalizers = items_of(&application["metadata"]["finalizers"]).to_vec();
    let policy = call.query("propagationPolicy");
    if call.flag("cascade")? == Some(false) {
        if !policy.is_empty() {
            refuse!(InvalidArgument, "cannot set propagation policy when cascading is disabled");
        }
        finalizers.retain(|finalizer| !text(finalizer).starts_with(CASCADE));
    } else {
        let finalizer = match policy.to_lowercase().as_str() {
            "" => json!(CASCADE),
            known @ ("foreground" | "background") => json!(format!("{CASCADE}/{known}")),
            _ => refuse!(InvalidArgument, "invalid propagation policy: {policy}"),
        };
        if !finalizers.contains(&finalizer) && !is_terminating(&application) {
            finalizers.push(finalizer);
        }
    }
    application["metadata"]["finalizers"] = finalizers.into();
    objects.resources.update(Kind::Application, &application)?;
    // If that released an application that was being deleted, this reports it as missing.
    objects.resources.delete(&key).map_err(|error| error.within("error deleting application"))?;
    Ok(json!({}))
}

/// Whether creating `new` would adopt `old`. Sets follow the same rule.
pub fn is_same(old: &Value, new: &Value) -> bool {
    let fields = ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers"];
    fields.iter().all(|field| old.pointer(field) == new.pointer(field))
}

/// Replaces the spec and the finalizers, and merges labels and annotations.
pub fn upsert(old: &mut Value, new: &Value) {
    old["spec"] = new["spec"].clone();
    old["metadata"]["finalizers"] = new["metadata"]["finalizers"].clone();
    for field in ["labels", "annotations"] {
        if let Some(added) = new["metadata"].get(field) {
            patch::merge(&mut old["metadata"][field], added);
        }
    }
}

/// Adds `managedFields`, which a client must put up with.
pub fn answer(mut object: Value) -> Value {
    object["metadata"]["managedFields"] = json!([{
        "manager": "argocd-server",
        "operation": "Update",
        "apiVersion": "argoproj.io/v1alpha1",
        "time": object["metadata"]["creationTimestamp"],
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:spec": {".": {}}},
    }]);
    object
}

/// The health of each resource is not stored. Only the read of one application shows it.
fn with_health(objects: &Objects, mut application: Value) -> Value {
    for resource in list_mut(&mut application, "/status/resources") {
        let place = (text(&resource["namespace"]).to_owned(), text(&resource["name"]).to_owned());
        if !objects.deployed.contains_key(&place) {
            resource["health"] = json!({"status": "Missing"});
        }
    }
    application
}

fn depth(call: &Call) -> Result<admission::Depth> {
    let is_skipped = call.flag("validate")? == Some(false);
    Ok(if is_skipped { admission::Depth::Spec } else { admission::Depth::Manifests })
}

fn require(call: &Call, action: &str, application: &Value) -> Result<()> {
    let (project, name) = (admission::project_name(application), &application["metadata"]["name"]);
    call.require_scoped("applications", action, project, text(name))
}

/// Only a caller who names a project learns that an application is missing.
fn addressed(call: &Call, objects: &Objects, key: &Key, project: &str) -> Result<Value> {
    if !project.is_empty() {
        call.require_scoped("applications", "get", project, &key.name)
            .map_err(|_| Error::denied())?;
    }
    if !key.is_enabled() {
        return Err(Error::denied());
    }
    let found = objects.resources.get(key).ok().filter(|found| {
        require(call, "get", found).is_ok()
            && ["", admission::project_name(found)].contains(&project)
    });
    match found {
        Some(application) => admission::project(call.cluster, &application).map(|_| application),
        None if project.is_empty() => Err(Error::denied()),
        None => refuse!(NotFound, "{} not found", key.described()),
    }
}

/// The last writer wins, whatever version it read.
fn replace(
    call: &Call,
    objects: &mut Objects,
    mut new: Value,
    depth: admission::Depth,
    project: &str,
) -> Result<Value> {
    require(call, "update", &new)?;
    let mut stored = addressed(call, objects, &Key::of(Kind::Application, &new), project)?;
    admission::admit(call.cluster, objects, &mut new, depth)
        .map_err(|error| error.unless_coded("error validating and normalizing app"))?;
    stored["spec"] = new["spec"].take();
    for field in ["labels", "annotations", "finalizers"] {
        stored["metadata"][field] = new["metadata"][field].take();
    }
    let updated = objects.resources.update(Kind::Application, &stored);
    updated.map(answer).map_err(|error| error.within("error updating application"))
}
