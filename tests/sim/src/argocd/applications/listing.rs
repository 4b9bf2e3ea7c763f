//! The routes that give many applications.

use serde_json::{Value, json};
use tokio::sync::mpsc::unbounded_channel;

use super::admission::{project_name, sources};
use super::{answer, require};
use crate::Reply;
use crate::argocd::delivery::{Call, items};
use crate::argocd::error::Result;
use crate::argocd::resources::{Key, Kind};
use crate::argocd::selector;

/// `fields` can pick only these. Any other is left out without a word.
const PICKABLE: [&str; 16] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.annotations",
    "metadata.labels",
    "metadata.creationTimestamp",
    "metadata.deletionTimestamp",
    "spec",
    "status.sourceHydrator",
    "status.sync.status",
    "status.health",
    "status.summary",
    "status.resources",
    "status.operationState.startedAt",
    "status.operationState.finishedAt",
    "status.operationState.phase",
    "operation.sync",
];

struct Filter {
    name: Option<String>,
    namespace: String,
    projects: Vec<String>,
    repository: String,
    selector: Value,
}

impl Filter {
    fn of(call: &Call) -> Result<Self> {
        Ok(Self {
            name: call.request.parameter("name").filter(|name| !name.is_empty()),
            namespace: call.query("appNamespace"),
            projects: projects(call),
            repository: call.query("repo"),
            selector: selector::parse(&call.query("selector"))?,
        })
    }

    fn admits(&self, application: &Value) -> bool {
        let (key, source) =
            (Key::of(Kind::Application, application), &sources(&application["spec"])[0]);
        key.is_enabled()
            && self.name.as_ref().is_none_or(|name| *name == key.name)
            && (self.namespace.is_empty() || self.namespace == key.namespace)
            && (self.projects.is_empty()
                || self.projects.iter().any(|p| p == project_name(application)))
            && (self.repository.is_empty() || source["repoURL"] == self.repository)
            && selector::matches(&self.selector, &application["metadata"]["labels"])
    }
}

/// `project` is the older spelling, and wins.
pub fn projects(call: &Call) -> Vec<String> {
    let older = call.request.parameters("project");
    if older.is_empty() { call.request.parameters("projects") } else { older }
}

pub fn list(call: &Call) -> Result<Value> {
    let (filter, objects) = (Filter::of(call)?, call.cluster.objects.lock());
    let found = objects.resources.all(Kind::Application);
    let mut found = Vec::from_iter(found.filter(|application| filter.admits(application)).cloned());
    // A name picks one application, from whichever namespace.
    if filter.name.is_some() {
        fastrand::shuffle(&mut found);
        found.truncate(1);
    }
    found.retain(|application| require(call, "get", application).is_ok());
    let fields = call.query("fields");
    let show = |found| if fields.is_empty() { answer(found) } else { pick(&found, &fields) };
    let mut listed = items(found.into_iter().map(show).collect());
    listed["metadata"]["resourceVersion"] = objects.resources.version().into();
    Ok(listed)
}

pub fn watch(call: &Call) -> Result<Reply> {
    let (mut filter, mut objects) = (Filter::of(call)?, call.cluster.objects.lock());
    if let Some(name) = &filter.name {
        filter.namespace = Key::new(Kind::Application, &filter.namespace, name).namespace;
    }
    let may_read = call.caller.require("applications", "get", "*/*").is_ok();
    let (sender, lines) = unbounded_channel();
    let send = move |change: &str, application: &Value| {
        if may_read && filter.admits(application) {
            let event =
                json!({"result": {"type": change, "application": answer(application.clone())}});
            return sender.send(format!("{event}\n")).is_ok();
        }
        !sender.is_closed()
    };
    for application in objects.resources.all(Kind::Application) {
        send("ADDED", application);
    }
    let mut events = objects.resources.watch();
    tokio::spawn(async move {
        while events.recv().await.is_some_and(|(change, application)| send(change, &application)) {}
    });
    Ok(Reply::stream(lines).header("Content-Type", "application/json"))
}

/// A leading `-` turns the list into one of fields to leave out.
fn pick(application: &Value, fields: &str) -> Value {
    let is_exclusion = fields.starts_with('-');
    let named = Vec::from_iter(fields.trim_start_matches('-').split(','));
    let mut picked = json!({});
    for field in PICKABLE {
        let value = field.split('.').fold(application, |value, step| &value[step]);
        let is_written = !value.is_null() || field.starts_with("metadata.");
        if named.contains(&format!("items.{field}").as_str()) != is_exclusion && is_written {
            *field.split('.').fold(&mut picked, |place, step| &mut place[step]) = value.clone();
        }
    }
    picked
}
