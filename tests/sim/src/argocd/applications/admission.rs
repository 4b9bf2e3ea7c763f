//! What makes an application invalid, and how the server respells a valid one.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::argocd::error::{Code, Result, refuse};
use crate::argocd::objects::Objects;
use crate::argocd::remote::normalise as normalise_url;
use crate::argocd::replica::Cluster;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::shape::{list, text};
use crate::argocd::store::NAMESPACE;
use crate::argocd::usage::glob;
use crate::argocd::{clusters, repositories};

/// How far validation goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Spec,
    Manifests,
}

/// The server does not count these when it decides that a `kustomize` is empty.
const UNCOUNTED: [&str; 5] = [
    "forceCommonLabels",
    "forceCommonAnnotations",
    "commonAnnotationsEnvsubst",
    "labelWithoutSelector",
    "labelIncludeTemplates",
];

pub fn project_name(application: &Value) -> &str {
    let name = text(&application["spec"]["project"]);
    if name.is_empty() { "default" } else { name }
}

/// The application's project, which must admit the application's namespace.
pub fn project(cluster: &Cluster, application: &Value) -> Result<Value> {
    let key = Key::of(Kind::Application, application);
    let admits = |project: &Value| {
        let mut patterns = list(&project["spec"]["sourceNamespaces"]).iter();
        key.namespace == NAMESPACE || patterns.any(|pattern| glob(text(pattern), &key.namespace))
    };
    let project = cluster.store.lock().cached(project_name(application)).cloned();
    project.filter(admits).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "app is not allowed in project {}, or the project does not exist",
            application["spec"]["project"]
        ))
    })
}

pub fn admit(
    cluster: &Cluster,
    objects: &Objects,
    application: &mut Value,
    depth: Depth,
) -> Result<()> {
    let (key, spec) = (Key::of(Kind::Application, application), &application["spec"]);
    let name = &key.name;
    if name.is_empty() {
        refuse!(Unknown, "resource name may not be empty");
    }
    let mut names = BTreeSet::new();
    let mut named = list(&spec["sources"]).iter().filter_map(|source| source["name"].as_str());
    if let Some(twice) = named.find(|name| !names.insert(*name)) {
        refuse!(Unknown, "application {name} has duplicate source name: {twice}");
    }
    let project = project(cluster, application)?;
    let target = destination(objects, spec).map_err(|reason| {
        Code::InvalidArgument
            .because(format!("application destination spec for {name} is invalid: {reason}"))
    })?;
    let mut problems = Vec::new();
    if depth == Depth::Manifests {
        problems.extend(
            sources(spec).iter().filter_map(|source| source_problem(objects, spec, source)),
        );
        clusters::dial(objects, &target).map_err(|error| {
            error.within("error validating the repo: error getting k8s server version")
        })?;
    }
    if problems.is_empty() {
        problems = permission_problems(spec, &project, &target);
    }
    if !problems.is_empty() {
        let problems = problems.join(";InvalidSpecError: ");
        refuse!(
            InvalidArgument,
            "application spec for {name} is invalid: InvalidSpecError: {problems}"
        );
    }

    normalise(&mut application["spec"]);
    Ok(())
}

/// `sources` wins over `source`.
pub fn sources(spec: &Value) -> &[Value] {
    match list(&spec["sources"]) {
        [] => std::slice::from_ref(&spec["source"]),
        several => several,
    }
}

pub fn destination(objects: &Objects, spec: &Value) -> std::result::Result<Value, String> {
    match (text(&spec["destination"]["server"]), text(&spec["destination"]["name"])) {
        ("", "") => Err("Destination server missing from app spec".to_owned()),
        (server, "") => clusters::find(objects, server).ok_or_else(|| {
            format!(
                "error getting cluster by server {server:?}: rpc error: code = NotFound desc = \
                 cluster {server:?} not found"
            )
        }),
        ("", name) => {
            let mut named = clusters::all(objects);
            named.retain(|cluster| cluster["name"] == name);
            let servers = Vec::from_iter(named.iter().map(|cluster| text(&cluster["server"])));
            match servers.len() {
                0 => Err(format!("there are no clusters with this name: {name}")),
                1 => Ok(named.remove(0)),
                count => Err(format!(
                    "there are {count} clusters with the same name: [{}]",
                    servers.join(" ")
                )),
            }
        }
        (server, name) => Err(format!(
            "application destination can't have both name and server defined: {name} {server}"
        )),
    }
}

pub fn permission_problems(spec: &Value, project: &Value, target: &Value) -> Vec<String> {
    let (name, rules) = (text(&project["metadata"]["name"]), &project["spec"]);
    let mut problems = Vec::new();
    // A hydrator stands in for the source.
    for source in sources(spec).iter().filter(|_| spec["sourceHydrator"].is_null()) {
        if let Some(problem) = incompleteness(spec, source) {
            return vec![problem.to_owned()];
        }
        let url = text(&source["repoURL"]);
        let patterns =
            Vec::from_iter(list(&rules["sourceRepos"]).iter().map(|p| normalise_url(text(p))));
        let matches = |pattern: &str| glob(pattern, &normalise_url(url));
        let is_denied =
            patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches);
        if is_denied || !patterns.iter().any(|pattern| allows(pattern, &normalise_url(url))) {
            problems.push(format!("application repo {url} is not permitted in project '{name}'"));
        }
    }
    let namespace = text(&spec["destination"]["namespace"]);
    let permits = |rule: &Value| {
        let names =
            |field: &str| rule[field].as_str().is_some_and(|p| allows(p, text(&target[field])));
        (names("server") || names("name")) && allows(text(&rule["namespace"]), namespace)
    };
    if !list(&rules["destinations"]).iter().any(permits) {
        let server = spec["destination"]["name"].as_str().unwrap_or(text(&target["server"]));
        problems.push(format!(
            "application destination server '{server}' and namespace '{namespace}' do not match any \
             of the allowed destinations in project '{name}'"
        ));
    }
    problems
}

pub fn normalise(spec: &mut Value) {
    if spec["project"] == "" {
        spec["project"] = "default".into();
    }
    remove_if(spec, "syncPolicy", |policy| *policy == json!({}));
    // The entries of `sources` keep their empty parts.
    if spec["sources"].is_null()
        && let Some(source) = spec.get_mut("source")
    {
        remove_if(source, "helm", |helm| *helm == json!({}));
        remove_if(source, "directory", |directory| *directory == json!({}));
        remove_if(source, "kustomize", |kustomize| {
            kustomize
                .as_object()
                .is_some_and(|set| set.keys().all(|key| UNCOUNTED.contains(&&**key)))
        });
    }
}

fn remove_if(object: &mut Value, field: &str, is_empty: impl Fn(&Value) -> bool) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, value| key != field || !is_empty(value));
    }
}

fn allows(pattern: &str, value: &str) -> bool {
    match pattern.strip_prefix('!') {
        Some(denied) => !glob(denied, value),
        None => glob(pattern, value),
    }
}

fn incompleteness(spec: &Value, source: &Value) -> Option<&'static str> {
    let has = |field: &str| !text(&source[field]).is_empty();
    let has_content = has("path") || has("chart");
    if spec["sources"].is_null() && !(has("repoURL") && has_content) {
        Some("spec.source.repoURL and either spec.source.path or spec.source.chart are required")
    } else if !(has("repoURL") && (has_content || has("ref"))) {
        Some("spec.source.repoURL and either source.path, source.chart, or source.ref are required")
    } else if has("chart") && !has("targetRevision") {
        Some("spec.source.targetRevision is required if the manifest source is a helm chart")
    } else {
        None
    }
}

fn source_problem(objects: &Objects, spec: &Value, source: &Value) -> Option<String> {
    let repository =
        repositories::resolve(objects, text(&source["repoURL"]), text(&spec["project"]));
    if let Err(error) = repositories::test(objects, &repository) {
        let [url, kind, name, project] =
            ["repo", "type", "name", "project"].map(|field| text(&repository[field]));
        return Some(format!(
            "repository not accessible: repositories not accessible: &Repository{{Repo: {url:?}, \
             Type: {kind:?}, Name: {name:?}, Project: {project:?}}}: repo client error while \
             testing repository: {}",
            error.relayed()
        ));
    }
    let reason = Code::Unknown.because(objects.remote.render(source).err()?).relayed();
    Some(format!("Unable to generate manifests in {}: {reason}", text(&source["path"])))
}
