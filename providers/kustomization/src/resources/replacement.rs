//! Whether a change needs a new object, and whether it may have one.

use interlock::{Error, Result};
use interlock_kube::{Cause, Status};
use serde_json::{Value, json};

use super::change::Change;
use super::gaps::Gap;
use super::manifest::{Manifest, text_at};
use super::target::{Options, Run, Target, has_status};
use super::{create, rights};
use crate::patch::same;

/// How Kubernetes itself says that a field cannot change.
const IMMUTABLE: [&str; 7] = [
    "immutable",
    "cannot change roleRef",
    "updates to ",
    "may not be changed in an update",
    "pod updates may not",
    "may not change once set",
    "may not be modified",
];
/// A Service keeps the values that were allocated to it when the manifest stops choosing them.
const ALLOCATED: [&str; 5] = [
    "spec.clusterIP",
    "spec.healthCheckNodePort",
    "spec.ipFamilies",
    "spec.ipFamilyPolicy",
    "spec.ports",
];
const TRIAL_NAME: &str = "interlock-dry-run";

/// Why only a new object can have a change.
pub struct Reason {
    /// Each field that forces it, with the server's words.
    pub fields: String,
    pub rule: Rule,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Kubernetes does not let the field change.
    BuiltIn,
    /// Somebody's own rule, which may be meant to keep the object as it is.
    Custom,
}

impl Reason {
    /// The manifest names another object than `old` does.
    pub fn renamed(old: &Manifest, new: &Manifest) -> Self {
        let parts = [
            ("apiVersion", &old.id.group, &new.id.group),
            ("kind", &old.id.kind, &new.id.kind),
            ("metadata.namespace", &old.id.namespace, &new.id.namespace),
            ("metadata.name", &old.id.name, &new.id.name),
        ];
        let changed = parts.iter().filter(|(_, old, new)| old != new);
        let fields: Vec<_> =
            changed.map(|(name, ..)| format!("{name}: names another object")).collect();
        Self { fields: fields.join("\n"), rule: Rule::BuiltIn }
    }

    /// Fails if the replacement needs `allow_data_loss`. `data` is what it would lose.
    pub fn if_harmless(self, old: &Manifest, data: Option<&str>) -> Result<Self> {
        let consequence = match data {
            None if self.rule == Rule::BuiltIn => return Ok(self),
            Some(data) => format!("Replacing the {} deletes {data}.", old.id.kind),
            None => "The cluster would accept a new object with this manifest.".to_owned(),
        };
        Err(Error::new(format!("Only replacing {old} can make this change"))
            .hint(&self.fields)
            .hint(format!(
                "{consequence} Undo the change, or set `allow_data_loss = true` to replace it."
            )))
    }
}

/// Tries `change` as a dry run, and says why only a new object can have it, if that is so.
pub async fn assess(change: &Change<'_>, options: &Options) -> Result<Option<Reason>> {
    let target = change.target;
    let refusal = match change.send(Run::Dry).await {
        Ok(updated) => return ignored_edits(change, &updated, options).await,
        Err(refusal) => refusal,
    };
    if rights::lacks_permission(target, &["patch"], &refusal).await {
        return Ok(None);
    }
    // A rule that this run lifts is no reason to replace anything.
    if target
        .provider
        .upcoming
        .await_pending_fix(target.manifest, &refusal, target.cx)
        .await?
        .is_some()
    {
        return Err(refusal);
    }
    refused_edits(change, refusal, options).await.map(Some)
}

/// Decides whether a rejected update needs a replacement. Whatever the error says, it does if the
/// server accepts the same manifest for a new object.
async fn refused_edits(change: &Change<'_>, refusal: Error, options: &Options) -> Result<Reason> {
    let target = change.target;
    let status = match Status::of(&refusal) {
        Some(status) if matches!(status.code, 400 | 403 | 422) => status,
        _ => return Err(refusal),
    };
    let is_built_in =
        status.code == 422 && !status.causes.is_empty() && status.causes.iter().all(says_immutable);
    // Credentials that may not patch, or a freeze on all updates, refuse an empty patch too.
    if !is_built_in
        && target.patch("application/merge-patch+json", &json!({}), Run::Dry).await.is_err()
    {
        return Err(refusal);
    }
    match target.try_create(without_allocations(target), options).await {
        Ok(_) => {}
        Err(error) if has_status(&error, would_be_created) => {}
        // Replacing it would delete the object and then fail.
        Err(error) if is_built_in => return Err(error.hint(status.message.clone())),
        Err(_) => return Err(refusal),
    }
    let mut fields = status.message.clone();
    // Some refusals name no field, or only the whole of `spec` or `data`.
    if !status.causes.iter().any(|cause| cause.field.contains('.')) {
        fields += &format!("\nThe manifest changes {}.", change.edited_fields().join(", "));
    }
    Ok(Reason { fields, rule: if is_built_in { Rule::BuiltIn } else { Rule::Custom } })
}

fn says_immutable(cause: &Cause) -> bool {
    matches!(cause.reason.as_str(), "FieldValueInvalid" | "FieldValueForbidden")
        && !cause.field.is_empty()
        && IMMUTABLE.iter().any(|phrase| cause.message.contains(phrase))
}

/// Whether a create is refused only because the old object is still there, or for a while.
fn would_be_created(status: &Status) -> bool {
    status.reason == "AlreadyExists"
        || status.message.contains("exceeded quota")
        || create::is_transient(status)
}

/// The manifest without the addresses and ports that the old Service may still hold. The server
/// would refuse those before it checks anything else.
fn without_allocations(target: &Target<'_>) -> Value {
    let mut object = super::aliases::stored_form(target.manifest);
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.retain(|name, _| name != "resourceVersion" && name != "uid");
    }
    if !is_service(target.manifest) {
        return object;
    }
    if let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut) {
        if spec.get("clusterIP").is_none_or(|address| address != "None") {
            spec.retain(|name, _| !name.starts_with("clusterIP"));
        }
        spec.remove("healthCheckNodePort");
        let ports = spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
        for port in ports.filter_map(Value::as_object_mut) {
            port.remove("nodePort");
        }
    }
    object
}

fn is_service(manifest: &Manifest) -> bool {
    manifest.id.group.is_empty() && manifest.id.kind == "Service"
}

/// The edits that the server accepts and does not make, although a new object would have them.
async fn ignored_edits(
    change: &Change<'_>,
    updated: &Value,
    options: &Options,
) -> Result<Option<Reason>> {
    if change.gaps(updated, &Value::Null).is_empty() {
        return Ok(None);
    }
    let target = change.target;
    let mut trial = without_allocations(target);
    trial["metadata"]["name"] = TRIAL_NAME.into();
    let fresh = match target.try_create(trial, options).await {
        Ok(fresh) => fresh,
        // Some kinds reject the trial name, and some credentials may not create. The one known
        // case, a headless Service, can be detected without a new object.
        Err(error) if Status::of(&error).is_some() => {
            let gaps = change.gaps(updated, &Value::Null);
            if gaps.iter().any(|gap| is_headless(target, gap)) {
                return Ok(Some(headless()));
            }
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    let mut fields = Vec::new();
    for gap in change.gaps(updated, &fresh) {
        if is_headless(target, &gap) {
            return Ok(Some(headless()));
        }
        if !is_default(target, &gap, &fresh) {
            fields.push(format!("{}: an update leaves it as it is", gap.path));
        }
    }
    if fields.is_empty() {
        return Ok(None);
    }
    fields.dedup();
    Ok(Some(Reason { fields: fields.join("\n"), rule: Rule::Custom }))
}

fn is_headless(target: &Target<'_>, gap: &Gap) -> bool {
    is_service(target.manifest)
        && gap.path == "spec.clusterIP"
        && gap.updated == "None"
        && target.manifest.value["spec"]["clusterIPs"][0] != "None"
}

fn headless() -> Reason {
    let fields = "spec.clusterIP: a headless Service cannot gain an address".to_owned();
    Reason { fields, rule: Rule::BuiltIn }
}

/// Whether the value that the update keeps is as good as the one that a new object would get.
fn is_default(target: &Target<'_>, gap: &Gap, fresh: &Value) -> bool {
    let is_allocated =
        is_service(target.manifest) && ALLOCATED.iter().any(|field| gap.path.starts_with(field));
    let is_derived = gap
        .fresh
        .as_str()
        .is_some_and(|text| text.contains(TRIAL_NAME) || text == text_at(fresh, "/metadata/uid"));
    same(gap.updated, gap.fresh) || is_allocated || is_derived
}
