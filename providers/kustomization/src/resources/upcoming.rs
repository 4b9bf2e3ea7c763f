//! The changes that this run makes to other objects, which may fix a rejected write.
//!
//! A dry run sees the cluster as it is now. A manifest that needs a new PriorityClass or a new
//! version of its CRD is refused there, and accepted once the run has made that change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock::{Cx, Error, Guarded, Result};
use interlock_kube::{Cause, Status};
use serde_json::Value;

use super::kinds::is_built_in;
use super::manifest::{Manifest, text_at};
use crate::id::ObjectId;

/// The CLI plans the instances of one block in any order, so a refusal waits until none has
/// arrived for this long.
const QUIET: Duration = Duration::from_secs(1);
/// How long the apply retries a refusal, while the change that fixes it takes effect.
const GRACE: Duration = Duration::from_secs(30);

/// The kinds whose objects decide what the server accepts of others.
const RULE_KINDS: [&str; 16] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "LimitRange",
    "MutatingAdmissionPolicy",
    "MutatingWebhookConfiguration",
    "Namespace",
    "PriorityClass",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

#[derive(Default)]
pub struct Upcoming(Guarded<Planned>);

#[derive(Default)]
struct Planned {
    changes: Vec<Arc<RuleChange>>,
    latest: Option<Instant>,
}

struct RuleChange {
    /// Null for a create.
    old: Value,
    new: Manifest,
}

impl Upcoming {
    /// Notes that the CLI is still planning.
    pub fn touch(&self) {
        self.0.with(|planned| planned.latest = Some(Instant::now()));
    }

    /// Whether a change to the object `id` can fix the refusal of another.
    pub fn is_rule(id: &ObjectId) -> bool {
        RULE_KINDS.contains(&id.kind.as_str())
    }

    pub fn record(&self, old: Option<&Manifest>, new: &Manifest) {
        if !Self::is_rule(&new.id) || old.is_some_and(|old| old.value == new.value) {
            return;
        }
        let old = old.map(|old| old.value.clone()).unwrap_or_default();
        let change = Arc::new(RuleChange { old, new: new.clone() });
        self.0.with(|planned| planned.changes.push(change));
    }

    /// The object whose planned change may fix `refusal` of `manifest`.
    pub fn pending_fix(&self, manifest: &Manifest, refusal: &Error) -> Option<String> {
        let status = Status::of(refusal)?;
        let changes = self.0.with(|planned| planned.changes.clone());
        let mut others = changes.iter().filter(|change| !change.new.is_same_object(manifest));
        others.find(|change| change.may_fix(manifest, status)).map(|change| change.new.to_string())
    }

    /// The same, once the objects that are being planned beside `manifest` have arrived.
    pub async fn await_pending_fix(
        &self,
        manifest: &Manifest,
        refusal: &Error,
        cx: &Cx,
    ) -> Result<Option<String>> {
        if !Status::of(refusal).is_some_and(|status| depends_on_cluster(manifest, status)) {
            return Ok(None);
        }
        loop {
            let pending_fix = self.pending_fix(manifest, refusal);
            let latest = self.0.with(|planned| planned.latest);
            if pending_fix.is_some() || latest.is_none_or(|latest| latest.elapsed() >= QUIET) {
                return Ok(pending_fix);
            }
            cx.sleep(QUIET / 10).await?;
        }
    }

    /// Whether a write that was first tried at `started` is worth repeating after `refusal`.
    pub fn is_worth_retrying(
        &self,
        manifest: &Manifest,
        refusal: &Error,
        started: Instant,
    ) -> bool {
        started.elapsed() < GRACE && self.pending_fix(manifest, refusal).is_some()
    }
}

/// Kubernetes' own validation looks at the object alone, and names the fields at fault.
fn depends_on_cluster(manifest: &Manifest, status: &Status) -> bool {
    let is_validation =
        status.code == 422 && status.causes.iter().any(|cause| !cause.field.is_empty());
    !(is_validation && is_built_in(&manifest.id.group))
}

impl RuleChange {
    fn may_fix(&self, manifest: &Manifest, status: &Status) -> bool {
        let rule = &self.new;
        let is_forbidden = status.code == 403;
        let is_named = |name: &str| !name.is_empty() && status.message.contains(name);
        match rule.id.kind.as_str() {
            "CustomResourceDefinition" => self.changes_schema(manifest, status),
            "PriorityClass" => {
                is_forbidden && manifest.value["spec"]["priorityClassName"] == *rule.id.name
            }
            "RuntimeClass" => {
                is_forbidden && manifest.value["spec"]["runtimeClassName"] == *rule.id.name
            }
            "StorageClass" => is_forbidden && manifest.id.kind == "PersistentVolumeClaim",
            "Namespace" => is_forbidden && rule.id.name == manifest.id.namespace,
            "LimitRange" | "ResourceQuota" => {
                is_forbidden && rule.id.namespace == manifest.id.namespace
            }
            "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" => {
                is_forbidden && manifest.id.group == rule.id.group
            }
            _ => {
                let mut webhooks = rule.value["webhooks"].as_array().into_iter().flatten();
                is_named(&format!("'{}'", rule.id.name))
                    || webhooks.any(|webhook| is_named(text_at(webhook, "/name")))
            }
        }
    }

    /// Whether the CRD changes the rules of every field that the server objects to.
    fn changes_schema(&self, manifest: &Manifest, status: &Status) -> bool {
        let definition = &self.new.value;
        if text_at(definition, "/spec/group") != manifest.id.group
            || text_at(definition, "/spec/names/kind") != manifest.id.kind
        {
            return false;
        }
        let old = schema_of(&self.old, &manifest.id.version);
        let new = schema_of(definition, &manifest.id.version);
        old != new && status.causes.iter().all(|cause| is_lifted(cause, old, new, &manifest.value))
    }
}

fn schema_of<'a>(definition: &'a Value, version: &str) -> &'a Value {
    let mut versions = definition["spec"]["versions"].as_array().into_iter().flatten();
    let found = versions.find(|candidate| candidate["name"] == version);
    found.map_or(&Value::Null, |found| &found["schema"]["openAPIV3Schema"])
}

/// Whether the `new` schema may accept what `cause` objects to in `object`.
fn is_lifted(cause: &Cause, mut old: &Value, mut new: &Value, mut object: &Value) -> bool {
    // A cause without a field is a rule on the whole object, or a note about the other causes.
    if matches!(cause.field.as_str(), "" | "<nil>") {
        return true;
    }
    for step in cause.field.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        if cause.reason == "FieldValueRequired" && old["required"] != new["required"] {
            return true;
        }
        old = schema_at(old, step);
        new = schema_at(new, step);
        object = match step.parse::<usize>() {
            Ok(index) if object.is_array() => &object[index],
            _ => &object[step],
        };
    }
    let is_listed =
        new["enum"].as_array().is_none_or(|values| object.is_null() || values.contains(object));
    // A key with a dot in it leads nowhere, and then nothing is known against the change.
    (old != new || new.is_null()) && is_listed
}

fn schema_at<'a>(schema: &'a Value, step: &str) -> &'a Value {
    let candidates =
        [&schema["properties"][step], &schema["items"], &schema["additionalProperties"]];
    candidates.into_iter().find(|candidate| candidate.is_object()).unwrap_or(&Value::Null)
}
