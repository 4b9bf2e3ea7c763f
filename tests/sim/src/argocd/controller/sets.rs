//! Makes a set's applications match its generators.

use serde_json::{Value, json};

use crate::argocd::applications::{REFRESH, admission};
use crate::argocd::error::Result;
use crate::argocd::objects::Objects;
use crate::argocd::replica::Cluster;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::sets::template;
use crate::argocd::shape::{list, text};
use crate::argocd::store::is_terminating;

const UP_TO_DATE: &str = "All applications have been generated successfully";
const GENERATED: &str = "Successfully generated parameters for all Applications";

/// The reason and the message of a failure.
type Failure = (&'static str, String);

pub fn step(cluster: &Cluster, objects: &mut Objects, mut set: Value) -> Result<()> {
    if is_terminating(&set) {
        return Ok(());
    }
    let failure = reconcile(cluster, objects, &set).err();
    let mut conditions = conditions(failure.as_ref());
    for condition in &mut conditions {
        let mut earlier = list(&set["status"]["conditions"]).iter();
        let same = earlier.find(|old| ["type", "message"].iter().all(|f| old[f] == condition[f]));
        let since = same.map(|old| old["lastTransitionTime"].clone());
        condition["lastTransitionTime"] = since.unwrap_or_else(|| objects.resources.now().into());
    }
    let resources = Vec::from_iter(objects.resources.owned_by(&set).iter().map(resource));
    let health = match failure {
        Some((_, message)) => json!({"status": "Degraded", "message": message}),
        None => json!({"status": "Healthy", "message": UP_TO_DATE}),
    };
    set["status"] = json!({
        "conditions": conditions,
        "resourcesCount": resources.len(),
        "resources": resources,
        "health": health,
    });
    objects.resources.update(Kind::Set, &set).map(drop)
}

fn reconcile(
    cluster: &Cluster,
    objects: &mut Objects,
    set: &Value,
) -> std::result::Result<(), Failure> {
    let wanted = template::applications(objects, set)
        .map_err(|reason| ("ApplicationGenerationFromParamsError", reason))?;
    let policy = text(&set["spec"]["syncPolicy"]["applicationsSync"]);
    let (mut kept, mut outcome) = (Vec::new(), Ok(()));
    for application in wanted {
        let key = Key::of(Kind::Application, &application);
        let checked = if kept.contains(&key) {
            Err(format!(
                "ApplicationSet {} contains applications with duplicate name: {}",
                text(&set["metadata"]["name"]),
                key.name
            ))
        } else {
            check(cluster, objects, &application)
        };
        kept.push(key);
        let written =
            checked.map_err(|reason| ("ApplicationValidationError", reason)).and_then(|()| {
                write(objects, set, application, policy)
                    .map_err(|error| ("UpdateApplicationError", error.message))
            });
        outcome = outcome.and(written);
    }
    for application in objects.resources.owned_by(set) {
        let key = Key::of(Kind::Application, &application);
        if !kept.contains(&key) && !["create-only", "create-update"].contains(&policy) {
            objects
                .resources
                .delete(&key)
                .map_err(|error| ("DeleteApplicationError", error.message))?;
        }
    }
    outcome
}

fn check(
    cluster: &Cluster,
    objects: &Objects,
    application: &Value,
) -> std::result::Result<(), String> {
    let project = admission::project_name(application);
    if cluster.read(project).is_err() {
        return Err(format!("application references project {project} which does not exist"));
    }
    let target = admission::destination(objects, &application["spec"]);
    target.map(drop).map_err(|reason| format!("application destination spec is invalid: {reason}"))
}

fn write(objects: &mut Objects, set: &Value, mut application: Value, policy: &str) -> Result<()> {
    admission::normalise(&mut application["spec"]);
    application["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": Kind::Set.name(),
        "name": set["metadata"]["name"],
        "uid": set["metadata"]["uid"],
        "controller": true,
        "blockOwnerDeletion": true,
    }]);
    let Ok(mut stored) = objects.resources.get(&Key::of(Kind::Application, &application)) else {
        return objects.resources.create(Kind::Application, &application).map(drop);
    };
    if is_terminating(&stored) || ["create-only", "create-delete"].contains(&policy) {
        return Ok(());
    }
    if let Some(refresh) = stored["metadata"]["annotations"].get(REFRESH) {
        application["metadata"]["annotations"][REFRESH] = refresh.clone();
    }
    stored["spec"] = application["spec"].take();
    for field in ["labels", "annotations", "finalizers", "ownerReferences"] {
        stored["metadata"][field] = application["metadata"][field].take();
    }
    objects.resources.update(Kind::Application, &stored).map(drop)
}

fn conditions(failure: Option<&Failure>) -> Vec<Value> {
    let generated = ("True", "ParametersGenerated", GENERATED);
    let states = match failure {
        None => [
            ("False", "ApplicationSetUpToDate", UP_TO_DATE),
            generated,
            ("True", "ApplicationSetUpToDate", UP_TO_DATE),
        ],
        Some((reason, message)) => {
            let failed = ("False", "ErrorOccurred", message.as_str());
            let parameters = if reason.contains("Params") { failed } else { generated };
            [("True", *reason, message.as_str()), parameters, failed]
        }
    };
    let kinds = ["ErrorOccurred", "ParametersGenerated", "ResourcesUpToDate"].into_iter();
    let condition = |(kind, (status, reason, message))| json!({"type": kind, "status": status, "reason": reason, "message": message});
    kinds.zip(states).map(condition).collect()
}

fn resource(application: &Value) -> Value {
    let status = &application["status"];
    json!({
        "group": "argoproj.io",
        "version": "v1alpha1",
        "kind": "Application",
        "namespace": application["metadata"]["namespace"],
        "name": application["metadata"]["name"],
        "status": status["sync"]["status"],
        "health": {"status": text(&status["health"]["status"])},
    })
}
