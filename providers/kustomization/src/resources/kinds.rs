//! What the provider knows about kinds without asking the cluster.

use serde_json::Value;

use crate::id::ObjectId;

/// The groups that only Kubernetes itself can add kinds to, besides those without a dot.
const BUILT_IN: [&str; 17] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

pub fn is_built_in(group: &str) -> bool {
    !group.contains('.')
        || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN.contains(&name))
}

pub fn is_secret(id: &ObjectId) -> bool {
    id.group.is_empty() && id.kind == "Secret"
}

pub fn is_namespace(id: &ObjectId) -> bool {
    id.group.is_empty() && id.kind == "Namespace"
}

pub fn is_definition(id: &ObjectId) -> bool {
    id.group == "apiextensions.k8s.io" && id.kind == "CustomResourceDefinition"
}

/// What deleting `object`, a manifest or a live object, would lose. `None` if it holds no data.
pub fn data_in(id: &ObjectId, object: &Value) -> Option<&'static str> {
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "PersistentVolumeClaim" | "PersistentVolume") => Some("the data on its volume"),
        ("", "Namespace") => Some("everything in it"),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => Some("every object of its kind"),
        ("apps", "StatefulSet") if deletes_its_claims(object) => Some("its volume claims"),
        // Nothing says what an operator keeps for a custom resource, so each may be a database.
        (group, _) if !is_built_in(group) => Some("whatever its operator keeps for it"),
        _ => None,
    }
}

fn deletes_its_claims(stateful_set: &Value) -> bool {
    let spec = &stateful_set["spec"];
    spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && spec["volumeClaimTemplates"].as_array().is_some_and(|claims| !claims.is_empty())
}
