//! What happens next to an application.

use serde_json::{Value, json};

use super::{comparison, operations};
use crate::argocd::applications::{CASCADE, admission, syncing};
use crate::argocd::error::Result;
use crate::argocd::objects::Objects;
use crate::argocd::replica::Cluster;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::shape::{list, text};
use crate::argocd::store::is_terminating;

pub fn step(cluster: &Cluster, objects: &mut Objects, mut application: Value) -> Result<()> {
    if is_terminating(&application) {
        cascade(objects, &mut application);
    } else if is_orphan(objects, &application) {
        return objects.resources.delete(&Key::of(Kind::Application, &application));
    } else if !application["operation"].is_null() {
        operations::advance(cluster, objects, &mut application);
    } else if comparison::is_stale(objects, &application)? {
        comparison::compare(cluster, objects, &mut application)?;
        // An automatic sync may be due even if the comparison changed nothing.
        objects.resources.enqueue(Key::of(Kind::Application, &application));
    } else {
        automate(cluster, objects, &mut application)?;
    }
    objects.resources.update(Kind::Application, &application).map(drop)
}

fn is_orphan(objects: &Objects, application: &Value) -> bool {
    list(&application["metadata"]["ownerReferences"]).iter().any(|owner| {
        let mut sets = objects.resources.all(Kind::Set);
        owner["kind"] == Kind::Set.name() && !sets.any(|set| set["metadata"]["uid"] == owner["uid"])
    })
}

fn cascade(objects: &mut Objects, application: &mut Value) {
    let finalizers = list(&application["metadata"]["finalizers"]).iter().cloned();
    let (ours, others): (Vec<_>, Vec<_>) =
        finalizers.partition(|name| text(name).starts_with(CASCADE));
    if !ours.is_empty() {
        let owner = comparison::tracking_id(application);
        objects.deployed.retain(|_, deployer| *deployer != owner);
    }
    application["metadata"]["finalizers"] = others.into();
}

/// Starts an automatic sync, unless this spec and commit have had one.
fn automate(cluster: &Cluster, objects: &Objects, application: &mut Value) -> Result<()> {
    let (spec, status) = (&application["spec"], &application["status"]);
    let policy = &spec["syncPolicy"]["automated"];
    let is_due = |resource: &Value| {
        resource["status"] == "OutOfSync"
            && (policy["prune"] == true || resource["requiresPruning"] != true)
    };
    if policy.is_null()
        || policy["enabled"] == false
        || !list(&status["resources"]).iter().any(is_due)
    {
        return Ok(());
    }
    let project = admission::project(cluster, application)?;
    if syncing::denying_windows(&project, application).next().is_some() {
        return Ok(());
    }
    let (mut operation, last) = (syncing::operation(objects, spec), &status["operationState"]);
    let fields = ["source", "sources", "revision", "revisions"];
    if fields.iter().all(|field| last["operation"]["sync"][field] == operation["sync"][field]) {
        if last["phase"] != "Succeeded" {
            let (revision, cause) = (objects.remote.revision(), text(&last["message"]));
            let message = format!("Failed last sync attempt to [{revision}]: {cause}");
            if status["conditions"][0]["message"] != message {
                comparison::set_condition(objects, application, "SyncError", &message);
            }
            return Ok(());
        }
        if policy["selfHeal"] != true {
            return Ok(());
        }
    }
    operation["initiatedBy"]["automated"] = true.into();
    operation["sync"]["prune"] = policy["prune"].clone();
    if operation["retry"].is_null() {
        operation["retry"] = json!({"limit": 5});
    }
    application["operation"] = operation;
    application["status"]["operationState"] = Value::Null;
    Ok(())
}
