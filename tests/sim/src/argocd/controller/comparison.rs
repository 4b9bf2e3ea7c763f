//! Compares what an application asks for with what is deployed.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::argocd::applications::shape::COMPARED;
use crate::argocd::applications::{REFRESH, admission, syncing};
use crate::argocd::error::Result;
use crate::argocd::objects::Objects;
use crate::argocd::replica::Cluster;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::secrets::without;
use crate::argocd::shape::{list, text};
use crate::argocd::store::NAMESPACE;
use crate::argocd::{patch, repositories};

/// A ConfigMap's namespace and name.
pub type Place = (String, String);

/// Why an application has no manifests, as the type and message of a condition.
pub struct Problem {
    pub kind: &'static str,
    pub message: String,
}

pub fn tracking_id(application: &Value) -> String {
    let key = Key::of(Kind::Application, application);
    format!("{}/{}", key.namespace, key.name)
}

pub fn is_stale(objects: &Objects, application: &Value) -> Result<bool> {
    let compared = COMPARED.apply(&application["spec"], "ComparedTo")?;
    Ok(application["status"]["sync"]["comparedTo"] != compared
        || !application["metadata"]["annotations"][REFRESH].is_null()
        || objects.outdated.contains(&tracking_id(application)))
}

pub fn wanted(
    cluster: &Cluster,
    objects: &Objects,
    application: &Value,
) -> std::result::Result<BTreeSet<Place>, Problem> {
    let invalid = |message| Problem { kind: "InvalidSpecError", message };
    let (spec, name) = (&application["spec"], admission::project_name(application));
    let project = admission::project(cluster, application).map_err(|_| {
        invalid(format!("Application referencing project {name} which does not exist"))
    })?;
    let target = admission::destination(objects, spec).map_err(invalid)?;
    if let Some(problem) = admission::permission_problems(spec, &project, &target).pop() {
        return Err(invalid(problem));
    }
    let (sources, mut places) = (admission::sources(spec), BTreeSet::new());
    for (number, source) in (1..).zip(sources) {
        let repository = repositories::resolve(objects, text(&source["repoURL"]), name);
        let reached = objects.remote.dial_repository(&repository);
        let names = reached.and_then(|()| objects.remote.render(source)).map_err(|reason| Problem {
            kind: "ComparisonError",
            message: format!(
                "Failed to load target state: failed to generate manifest for source {number} of \
                 {}: rpc error: code = Unknown desc = {reason}",
                sources.len()
            ),
        })?;
        let namespace = text(&spec["destination"]["namespace"]);
        places.extend(names.into_iter().map(|name| (namespace.to_owned(), name)));
    }
    Ok(places)
}

pub fn live(objects: &Objects, application: &Value) -> BTreeSet<Place> {
    let id = tracking_id(application);
    let own = objects.deployed.iter().filter(|(_, deployer)| **deployer == id);
    own.map(|(place, _)| place.clone()).collect()
}

pub fn compare(cluster: &Cluster, objects: &mut Objects, application: &mut Value) -> Result<()> {
    objects.outdated.remove(&tracking_id(application));
    admission::normalise(&mut application["spec"]);
    application["metadata"]["annotations"] =
        without(&application["metadata"]["annotations"], REFRESH);
    let (spec, now) = (&application["spec"], objects.resources.now());
    let (outcome, live) = (wanted(cluster, objects, application), live(objects, application));
    // Null removes what an earlier comparison left.
    let mut status = json!({
        "reconciledAt": now,
        "controllerNamespace": NAMESPACE,
        "resourceHealthSource": "appTree",
        "conditions": null,
        "resources": null,
        "sourceType": null,
        "sourceTypes": null,
    });
    let (mut sync, verdict, health) = match &outcome {
        Ok(wanted) => {
            status["resources"] =
                wanted.union(&live).map(|at| resource(at, wanted, &live)).collect();
            match list(&spec["sources"]) {
                [] => status["sourceType"] = source_type(&spec["source"]).into(),
                several => status["sourceTypes"] = several.iter().map(source_type).collect(),
            }
            let verdict = if *wanted == live { "Synced" } else { "OutOfSync" };
            let is_missing = live.is_empty() && !wanted.is_empty();
            (
                syncing::revisions(objects, spec),
                verdict,
                if is_missing { "Missing" } else { "Healthy" },
            )
        }
        Err(problem) if problem.kind == "InvalidSpecError" => (json!({}), "Unknown", "Unknown"),
        Err(_) => (json!({}), "Unknown", "Healthy"),
    };
    sync["status"] = verdict.into();
    sync["comparedTo"] = COMPARED.apply(spec, "ComparedTo")?;
    let health =
        objects.forced_health.get(&tracking_id(application)).map_or(health, String::as_str);
    if application["status"]["health"]["status"] != health {
        status["health"] = json!({"status": health, "lastTransitionTime": now});
    }
    patch::merge(&mut application["status"], &status);
    application["status"]["sync"] = sync;
    if let Err(Problem { kind, message }) = outcome {
        set_condition(objects, application, kind, &message);
    }
    Ok(())
}

pub fn set_condition(objects: &Objects, application: &mut Value, kind: &str, message: &str) {
    application["status"]["conditions"] =
        json!([{"type": kind, "message": message, "lastTransitionTime": objects.resources.now()}]);
}

fn resource(place: &Place, wanted: &BTreeSet<Place>, live: &BTreeSet<Place>) -> Value {
    let (namespace, name) = place;
    let status =
        if wanted.contains(place) && live.contains(place) { "Synced" } else { "OutOfSync" };
    let mut resource = json!({"version": "v1", "kind": "ConfigMap", "namespace": namespace, "name": name, "status": status});
    if !wanted.contains(place) {
        resource["requiresPruning"] = true.into();
    }
    resource
}

fn source_type(source: &Value) -> &'static str {
    let has = |field: &str| !source[field].is_null();
    if !has("path") && !has("chart") {
        ""
    } else if has("helm") || has("chart") {
        "Helm"
    } else if has("kustomize") {
        "Kustomize"
    } else if has("plugin") {
        "Plugin"
    } else {
        "Directory"
    }
}
