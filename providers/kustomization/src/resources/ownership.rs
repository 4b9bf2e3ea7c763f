//! An object's `managedFields`: who last wrote each field.

use serde_json::{Value, json};

use super::field_path::Step;
use super::manifest::text_at;

/// Fixed, so that a new release does not become a new owner.
pub const MANAGER: &str = "terraform-provider-kustomization";

fn entries(live: &Value) -> &[Value] {
    live["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

fn is_our_apply(entry: &Value) -> bool {
    entry["manager"] == MANAGER && entry["operation"] == "Apply" && entry["subresource"].is_null()
}

/// kbst/kustomization writes under its binary's name, which ends in its version.
fn is_client_side_apply(entry: &Value) -> bool {
    let manager = text_at(entry, "/manager");
    (manager.starts_with(MANAGER) || manager == "kubectl-client-side-apply")
        && entry["operation"] == "Update"
        && entry["subresource"].is_null()
}

/// Whether an autoscaler, or a person with `kubectl scale`, has set the replicas.
pub fn is_scaled_by_another(live: &Value) -> bool {
    entries(live).iter().any(|entry| entry["subresource"] == "scale")
}

/// The fields that our server-side applies own, or null.
pub fn our_fields(live: &Value) -> &Value {
    let ours = entries(live).iter().find(|entry| is_our_apply(entry));
    ours.map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

pub fn was_applied_by_us(live: &Value) -> bool {
    entries(live).iter().any(is_our_apply)
}

/// The JSON patch that gives the fields of client-side applies to our server-side one, if there
/// are any. Without it, fields that leave the manifest would stay on the object.
pub fn handover(live: &Value) -> Option<Value> {
    if !entries(live).iter().any(is_client_side_apply) {
        return None;
    }
    let (ours, mut kept): (Vec<_>, Vec<_>) = entries(live)
        .iter()
        .cloned()
        .partition(|entry| is_our_apply(entry) || is_client_side_apply(entry));
    // Field sets of different versions cannot be united, so the latest writer's version decides.
    let latest = ours.iter().max_by_key(|entry| text_at(entry, "/time"))?;
    let mut fields = json!({});
    for entry in ours.iter().filter(|entry| entry["apiVersion"] == latest["apiVersion"]) {
        unite(&mut fields, &entry["fieldsV1"]);
    }
    kept.push(json!({
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": latest["apiVersion"],
        "time": latest["time"],
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    }));
    Some(json!([
        {"op": "replace", "path": "/metadata/managedFields", "value": kept},
        // A stale version fails as a conflict with `replace`, but not with `test`.
        {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
    ]))
}

fn unite(into: &mut Value, from: &Value) {
    if let (Some(into), Some(from)) = (into.as_object_mut(), from.as_object()) {
        for (key, below) in from {
            unite(into.entry(key).or_insert_with(|| json!({})), below);
        }
    }
}

/// The managers that stand for a person at a terminal, with their fields.
pub fn people(live: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = entries(live).iter().map(|entry| (text_at(entry, "/manager"), &entry["fieldsV1"]));
    all.filter(|(manager, _)| *manager == "kubectl" || manager.starts_with("kubectl-"))
}

/// Whether a manager's `fields` hold the field at `path`, something in it, or a whole around it.
pub fn owns(fields: &Value, path: &[Step]) -> bool {
    let Some(members) = fields.as_object() else { return false };
    let Some((step, rest)) = path.split_first() else { return true };
    let mut matching = members.iter().filter(|(name, _)| match (step, name.split_once(':')) {
        (Step::Field(key), Some(("f", name))) => *key == name,
        (Step::Item { live, .. }, Some(("k", keys))) => {
            let keys: serde_json::Map<_, _> = serde_json::from_str(keys).unwrap_or_default();
            keys.iter().all(|(key, value)| live.get(key) == Some(value))
        }
        (Step::Item { live, .. }, Some(("v", value))) => {
            serde_json::from_str(value).ok().as_ref() == Some(*live)
        }
        _ => false,
    });
    matching
        .any(|(_, below)| below.as_object().is_some_and(|all| all.is_empty()) || owns(below, rest))
}
