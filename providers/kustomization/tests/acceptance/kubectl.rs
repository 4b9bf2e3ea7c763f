//! The resource against the real `kubectl apply`: the same manifests, and the same edits by other
//! writers in between, must leave equal objects.

mod random;
mod traps;

use std::path::Path;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use interlock_services::kube::ControlPlane;
use interlock_test::{Cli, Workspace};
use serde_json::{Map, Value, json};

const STEPS: usize = 4;
const OURS: &str = "ours";
const THEIRS: &str = "theirs";

/// The life of one object.
struct Sequence {
    api_version: &'static str,
    kind: &'static str,
    name: String,
    /// The manifest at each step, less its identity.
    bodies: Vec<Value>,
    /// What another writer [`graft`]s on after each step.
    edits: Vec<Value>,
    /// Whether kubectl misses the manifest at the first try, so that it is given a second.
    trips_kubectl: bool,
}

impl Sequence {
    fn new(kind: &'static str, name: &str, bodies: Vec<Value>, edits: Vec<Value>) -> Self {
        let api_version = match kind {
            "Deployment" => "apps/v1",
            "PodDisruptionBudget" => "policy/v1",
            "Widget" => "example.com/v1",
            _ => "v1",
        };
        Self { api_version, kind, name: name.into(), bodies, edits, trips_kubectl: false }
    }

    /// It names its step, because Terraform leaves an unchanged manifest alone.
    fn manifest(&self, namespace: &str, step: usize) -> Option<Value> {
        let mut manifest = self.bodies.get(step)?.clone();
        manifest["apiVersion"] = self.api_version.into();
        manifest["kind"] = self.kind.into();
        manifest["metadata"]["name"] = self.name.as_str().into();
        manifest["metadata"]["namespace"] = namespace.into();
        manifest["metadata"]["labels"]["step"] = step.to_string().into();
        Some(manifest)
    }

    fn path(&self, namespace: &str) -> String {
        let root = if self.api_version == "v1" { "api" } else { "apis" };
        let plural = format!("{}s", self.kind.to_lowercase());
        format!("/{root}/{}/namespaces/{namespace}/{plural}/{}", self.api_version, self.name)
    }
}

#[test]
fn applies_leave_the_same_objects_as_kubectl() -> Result<()> {
    let cluster = ControlPlane::start()?;
    let ws = interlock_services::workspace(Cli::Terraform, &[super::PROVIDER])?;
    prepare(&cluster, &ws)?;
    let sequences: Vec<_> = traps::all().into_iter().chain((0..24).map(random::sequence)).collect();

    for step in 0..STEPS {
        thread::scope(|scope| {
            let dir = ws.dir();
            let (cluster, sequences) = (&cluster, &sequences);
            let kubectl = scope.spawn(move || apply_with_kubectl(cluster, dir, sequences, step));
            apply_with_terraform(&ws, sequences, step)?;
            kubectl.join().expect("kubectl's thread")
        })
        .with_context(|| format!("step {step}"))?;

        let mut differences = Vec::new();
        for sequence in sequences.iter().filter(|sequence| step < sequence.bodies.len()) {
            let ours = settle(&cluster, sequence, OURS, step)?;
            let theirs = settle(&cluster, sequence, THEIRS, step)?;
            if ours != theirs {
                differences.push(format!("{}\nours:    {ours}\nkubectl: {theirs}", sequence.name));
            }
        }
        ensure!(differences.is_empty(), "after step {step}:\n{}", differences.join("\n"));
    }
    Ok(())
}

fn prepare(cluster: &ControlPlane, ws: &Workspace) -> Result<()> {
    for name in [OURS, THEIRS] {
        cluster.api().call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
    }
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let definition = json!({
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [version],
        },
    });
    cluster.api().call(
        "POST",
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        &definition,
    )?;
    cluster.kubectl(&["wait", "--for=condition=Established", "crd/widgets.example.com"])?;
    ws.config(format!(
        r#"
        provider "kustomization" {{
          kubeconfig_path = {}
        }}
        resource "kustomization_resource" "x" {{
          for_each = jsondecode(file("manifests.json"))
          manifest = each.value
        }}
        "#,
        json!(cluster.kubeconfig())
    ))
}

fn apply_with_terraform(ws: &Workspace, sequences: &[Sequence], step: usize) -> Result<()> {
    let latest = |sequence: &Sequence| {
        let manifest = sequence.manifest(OURS, step.min(sequence.bodies.len() - 1))?;
        Some((sequence.name.clone(), manifest.to_string().into()))
    };
    let manifests: Map<String, Value> = sequences.iter().filter_map(latest).collect();
    ensure!(manifests.len() == sequences.len(), "two sequences share a name");
    ws.write("manifests.json", Value::from(manifests).to_string())?;
    ws.apply().map(drop)
}

fn apply_with_kubectl(
    cluster: &ControlPlane,
    dir: &Path,
    sequences: &[Sequence],
    step: usize,
) -> Result<()> {
    let again = sequences.iter().filter(|sequence| sequence.trips_kubectl);
    let items: Vec<_> =
        sequences.iter().chain(again).filter_map(|s| s.manifest(THEIRS, step)).collect();
    let file = dir.join("kubectl.json");
    fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
    cluster.kubectl(&["apply", "--validate=false", "-f", &file.to_string_lossy()]).map(drop)
}

/// Gives what the apply left, less its identity, and then lets the other writer in.
fn settle(
    cluster: &ControlPlane,
    sequence: &Sequence,
    namespace: &str,
    step: usize,
) -> Result<Value> {
    let path = sequence.path(namespace);
    let mut object = cluster.api().get(&path)?;
    ensure!(
        object["metadata"]["labels"]["step"] == json!(step.to_string()),
        "{path} was not applied"
    );
    if let Some(edit) = sequence.edits.get(step) {
        let mut edited = object.clone();
        graft(&mut edited, edit);
        cluster.api().call("PUT", &path, &edited)?;
    }
    let identity: [(&str, &[&str]); 3] = [
        (
            "/metadata",
            &[
                "namespace",
                "uid",
                "resourceVersion",
                "generation",
                "creationTimestamp",
                "managedFields",
            ],
        ),
        (
            "/metadata/annotations",
            &["kubectl.kubernetes.io/last-applied-configuration", interlock::ownership::STAMP_KEY],
        ),
        ("/spec", &["clusterIP", "clusterIPs"]),
    ];
    for (pointer, names) in identity {
        if let Some(Value::Object(fields)) = object.pointer_mut(pointer) {
            fields.retain(|name, _| !names.contains(&name.as_str()));
        }
    }
    Ok(object)
}

/// Merges objects, and list entries of the same name. New entries go second, among the declared.
fn graft(target: &mut Value, edit: &Value) {
    match (target, edit) {
        (Value::Object(fields), Value::Object(edits)) => {
            for (name, edit) in edits {
                graft(fields.entry(name).or_insert(Value::Null), edit);
            }
        }
        (Value::Array(entries), Value::Array(edits)) => {
            let name = |entry: &Value| entry.get("name").unwrap_or(entry).clone();
            for edit in edits {
                match entries.iter_mut().find(|entry| name(entry) == name(edit)) {
                    Some(entry) => graft(entry, edit),
                    None => entries.insert(entries.len().min(1), edit.clone()),
                }
            }
        }
        (target, edit) => *target = edit.clone(),
    }
}

/// A Deployment with the fields of `spec` and `pod`, and always a container `main`.
fn deployment(spec: Value, pod: Value) -> Value {
    let labels = json!({"app": "web"});
    let mut body = json!({"spec": {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }});
    graft(&mut body["spec"], &spec);
    graft(&mut body, &in_pod(json!({"containers": [{"name": "main", "image": "main:1"}]})));
    body
}

fn in_pod(pod: Value) -> Value {
    json!({"spec": {"template": {"spec": pod}}})
}
