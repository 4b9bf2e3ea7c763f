//! The blocks that pick objects and fields.

use interlock::Model;
use serde::{Serialize, Serializer};

use super::no_blanks;

#[derive(Default, Model, Serialize)]
pub struct Selector {
    /// The API group.
    group: Option<String>,
    /// The API version.
    version: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The name.
    name: Option<String>,
    /// The namespace.
    namespace: Option<String>,
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PatchTarget {
    /// A selector on labels, such as `app=web,tier!=db`.
    label_selector: Option<String>,
    /// The same on annotations.
    annotation_selector: Option<String>,
    #[tf(flatten)]
    #[serde(flatten)]
    selector: Selector,
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// The field to copy; `metadata.name` by default.
    field_path: Option<String>,
    /// Copies a part of the field.
    #[tf(block)]
    options: Option<FieldOptions>,
    #[tf(flatten)]
    #[serde(flatten)]
    selector: Selector,
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// The objects to change; all by default.
    #[tf(block)]
    #[serde(serialize_with = "all_by_default")]
    select: Option<Selector>,
    /// Objects to leave alone.
    #[tf(block)]
    reject: Vec<Selector>,
    /// The fields to set; `metadata.name` by default.
    #[tf(check = no_blanks)]
    field_paths: Option<Vec<String>>,
    /// Sets a part of each field, or creates it.
    #[tf(block)]
    options: Option<FieldOptions>,
}

/// Kustomize demands a selector, and takes an empty one for everything.
fn all_by_default<S: Serializer>(select: &Option<Selector>, to: S) -> Result<S::Ok, S::Error> {
    select.as_ref().unwrap_or(&Selector::default()).serialize(to)
}

#[derive(Model, Serialize)]
struct FieldOptions {
    /// What splits the field into parts.
    delimiter: Option<String>,
    /// Which part, from 0.
    index: Option<i64>,
    /// Create a target field that is missing.
    create: Option<bool>,
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    /// The `apiVersion`, in place of `group` and `version`.
    api_version: Option<String>,
    #[tf(flatten)]
    #[serde(flatten)]
    selector: Selector,
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldRef {
    /// The field; `metadata.name` by default.
    field_path: Option<String>,
}
