//! Which objects are a stack's, in the terms of Kubernetes' ApplySet convention.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use interlock::ownership::STAMP_KEY;
use interlock::text::hex;
use interlock::{Error, Name, Result, Stamp, bail};
use serde_json::{Value, json};

use super::policy::{Mention, Policy};
use crate::id::ObjectId;
use crate::resources::annotation;

pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
const INVENTORY_PREFIX: &str = "kustomization-stack-";
const LONGEST_NAME: usize = 63;

/// The metadata by which other tools mark their objects.
const TOOL_MARKS: [(&str, &str, &str); 3] = [
    ("annotations", "meta.helm.sh/release-name", "Helm"),
    ("annotations", "argocd.argoproj.io/tracking-id", "Argo CD"),
    ("labels", "kustomize.toolkit.fluxcd.io/name", "Flux"),
];

pub struct ApplySet {
    pub stack: String,
    /// That of the inventory.
    pub namespace: String,
    pub id: String,
    /// The members' stamp. It is not made from the state's owner, so that no
    /// `kustomization_resource` of the same state takes a member for its own.
    stamp: String,
}

/// Who manages a live object.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    ThisStack,
    AnotherStack,
    /// A `kustomization_resource`, which may since have left its state.
    Resource,
    Tool(&'static str),
    Nobody,
}

pub fn check_name(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let has_bare_ends = !name.is_empty() && name.trim_matches('-') == name;
    if !has_bare_ends || name.len() > LONGEST_NAME || !name.chars().all(is_allowed) {
        bail!(
            "expected up to {LONGEST_NAME} lower-case letters, digits and inner hyphens, but \
             found {name:?}"
        );
    }
    Ok(())
}

impl ApplySet {
    pub fn new(namespace: &str, stack: &str) -> Self {
        // The convention hashes the parent's name, namespace, kind and group.
        let parent = format!("{INVENTORY_PREFIX}{stack}.{namespace}.ConfigMap.");
        let hash = digest(&SHA256, parent.as_bytes());
        let hash = hash.as_ref();
        Self {
            stack: stack.to_owned(),
            namespace: namespace.to_owned(),
            id: format!("applyset-{}-v1", URL_SAFE_NO_PAD.encode(hash)),
            stamp: format!("{}-{}", hex(&hash[..8]), hex(&hash[8..24])),
        }
    }

    pub fn name(&self) -> Name {
        Name::new("Stack", format!("{}/{}", self.namespace, self.stack))
    }

    pub fn inventory_name(&self) -> String {
        format!("{INVENTORY_PREFIX}{}", self.stack)
    }

    pub fn selector(&self) -> String {
        format!("{PART_OF}={}", self.id)
    }

    pub fn stamp(&self) -> Option<Stamp> {
        Stamp::parse(&self.stamp)
    }

    /// Declares the label and the stamp in a manifest.
    pub fn mark(&self, object: &mut Value) -> Result<()> {
        let metadata = &mut object["metadata"];
        if !metadata["labels"].is_null() && !metadata["labels"].is_object() {
            bail!("The manifest's `metadata.labels` must be an object");
        }
        metadata["labels"][PART_OF] = self.id.as_str().into();
        metadata["annotations"][STAMP_KEY] = self.stamp.as_str().into();
        Ok(())
    }

    /// Either mark is enough for a member, since a person may remove the other by accident.
    pub fn holder(&self, live: &Value) -> Holder {
        let stamp = live["metadata"]["annotations"][STAMP_KEY].as_str();
        match (stamp, live["metadata"]["labels"][PART_OF].as_str()) {
            (_, Some(label)) if label != self.id => Holder::AnotherStack,
            (Some(stamp), _) if stamp == self.stamp => Holder::ThisStack,
            (Some(_), _) => Holder::Resource,
            (None, Some(_)) => Holder::ThisStack,
            (None, None) => tool_of(live, &Value::Null).map_or(Holder::Nobody, Holder::Tool),
        }
    }
}

impl Holder {
    /// Whether `policy` lets the stack write an object that this holds.
    pub fn yields(self, id: &ObjectId, policy: &Policy) -> bool {
        // Kubernetes makes this account in every namespace, and builds often add to it.
        let is_default_account =
            id.group.is_empty() && id.kind == "ServiceAccount" && id.name == "default";
        match self {
            Self::ThisStack => true,
            Self::Nobody if is_default_account => true,
            Self::Nobody | Self::Resource => policy.adoption(id) != Mention::Absent,
            Self::AnotherStack | Self::Tool(_) => policy.adoption(id) == Mention::ById,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::ThisStack => "this stack",
            Self::AnotherStack => "another stack",
            Self::Resource => "a kustomization_resource",
            Self::Tool(name) => name,
            Self::Nobody => "no known tool",
        }
    }
}

/// `objects` has a line for each object that the stack may not take.
pub fn refusal(objects: String) -> Error {
    Error::new("Objects of the build exist already, and are not this stack's").hint(objects).hint(
        "Remove them from the build, or list them in `adopt`. A pattern such as \"*\" takes those \
         that no other stack or tool holds.",
    )
}

/// The tool whose mark `live` has, unless `declared` has that mark too.
pub fn tool_of(live: &Value, declared: &Value) -> Option<&'static str> {
    let has = |object: &Value, map: &str, key: &str| object["metadata"][map][key].is_string();
    let marked =
        TOOL_MARKS.iter().find(|(map, key, _)| has(live, map, key) && !has(declared, map, key));
    marked.map(|(.., tool)| *tool)
}

/// Whether somebody applied `live`, as opposed to a controller that made it for another object.
pub fn is_managed(live: &Value) -> bool {
    let metadata = &live["metadata"];
    let is_marked = metadata["labels"][PART_OF].is_string()
        || [STAMP_KEY]
            .iter()
            .chain(&annotation::KEYS)
            .any(|key| metadata["annotations"][key].is_string())
        || tool_of(live, &Value::Null).is_some();
    is_marked && metadata["ownerReferences"].is_null()
}

/// The merge patch that makes `live` nobody's, unless it has changed.
pub fn release(live: &Value) -> Value {
    json!({"metadata": {
        "resourceVersion": live["metadata"]["resourceVersion"],
        "labels": {PART_OF: null},
        "annotations": {STAMP_KEY: null},
    }})
}
