//! The route that queues a sync.

use serde_json::{Value, json};

use super::{addressed, admission, answer, require};
use crate::argocd::delivery::Call;
use crate::argocd::error::{Result, refuse};
use crate::argocd::objects::Objects;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::shape::{list, text};
use crate::argocd::store::is_terminating;
use crate::argocd::usage::glob;

pub fn sync(call: &Call, name: &str) -> Result<Value> {
    let (mut objects, request) = (call.cluster.objects.lock(), &call.body);
    let key = Key::new(Kind::Application, text(&request["appNamespace"]), name);
    let mut application = addressed(call, &objects, &key, text(&request["project"]))?;
    let project = admission::project(call.cluster, &application)?;
    if denying_windows(&project, &application).any(|window| window["manualSync"] != true) {
        refuse!(PermissionDenied, "cannot sync: blocked by sync window");
    }
    require(call, "sync", &application)?;
    if is_terminating(&application) {
        refuse!(FailedPrecondition, "application is deleting");
    }
    if !application["operation"].is_null() {
        refuse!(FailedPrecondition, "another operation is already in progress");
    }
    let mut operation = operation(&objects, &application["spec"]);
    operation["initiatedBy"]["username"] = call.caller.name().into();
    operation["info"] = request["infos"].clone();
    operation["sync"]["prune"] = request["prune"].clone();
    operation["sync"]["dryRun"] = request["dryRun"].clone();
    operation["sync"]["syncStrategy"] = request["strategy"].clone();
    if let Some(options) = request.get("syncOptions") {
        operation["sync"]["syncOptions"] = options["items"].clone();
    }
    if let Some(retry) = request.get("retryStrategy") {
        operation["retry"] = retry.clone();
    }
    application["operation"] = operation;
    application["status"]["operationState"] = Value::Null;
    objects.resources.update(Kind::Application, &application).map(answer)
}

/// A sync of `spec` to the newest commit, with the options of its policy.
pub fn operation(objects: &Objects, spec: &Value) -> Value {
    let mut sync = revisions(objects, spec);
    sync["source"] = spec["source"].clone();
    sync["sources"] = spec["sources"].clone();
    sync["syncOptions"] = spec["syncPolicy"]["syncOptions"].clone();
    json!({"sync": sync, "retry": spec["syncPolicy"]["retry"]})
}

/// `revision` for a lone source, and `revisions` for several.
pub fn revisions(objects: &Objects, spec: &Value) -> Value {
    let of = |source: &Value| match text(&source["chart"]) {
        "" => json!(objects.remote.revision()),
        _ => source["targetRevision"].clone(),
    };
    match list(&spec["sources"]) {
        [] => json!({"revision": of(&spec["source"])}),
        several => json!({"revisions": Vec::from_iter(several.iter().map(of))}),
    }
}

/// Schedules are not evaluated: only a window that opens every minute counts as open.
pub fn denying_windows<'a>(
    project: &'a Value,
    application: &'a Value,
) -> impl Iterator<Item = &'a Value> {
    let destination = &application["spec"]["destination"];
    let subjects = [
        ("applications", &application["metadata"]["name"]),
        ("namespaces", &destination["namespace"]),
        ("clusters", &destination["server"]),
        ("clusters", &destination["name"]),
    ];
    list(&project["spec"]["syncWindows"]).iter().filter(move |window| {
        let covers = |(field, subject): &(&str, &Value)| {
            list(&window[field]).iter().any(|pattern| glob(text(pattern), text(subject)))
        };
        window["kind"] == "deny" && window["schedule"] == "* * * * *" && subjects.iter().any(covers)
    })
}
