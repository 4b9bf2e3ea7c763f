//! The blocks that change objects.

use interlock::{Model, Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::Pairs;
use super::document::Entry;
use super::selectors::{FieldRef, ObjectRef, PatchTarget, Source, Target};

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Labels {
    /// The labels.
    pairs: Pairs,
    /// Add them to selectors and pod templates too.
    include_selectors: Option<bool>,
}

impl Entry for Labels {}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    /// The image to change, without its tag.
    name: Option<String>,
    /// Its new name.
    new_name: Option<String>,
    /// Its new tag.
    new_tag: Option<String>,
    /// Its new digest.
    digest: Option<String>,
}

impl Entry for Image {}

#[derive(Model, Serialize)]
pub struct Replicas {
    /// The workload's name.
    name: Option<String>,
    /// The number of replicas; 0 by default.
    count: Option<i64>,
}

impl Entry for Replicas {}

#[derive(Model, Serialize)]
pub struct Patch {
    /// A file that holds the patch. Give this or `patch`.
    path: Option<String>,
    /// The patch, as YAML or JSON.
    patch: Option<String>,
    /// The objects to patch; an empty block means all. Without one, the patch names its object.
    #[tf(block)]
    target: Option<PatchTarget>,
    /// What the patch may change.
    #[tf(block)]
    options: Option<PatchOptions>,
}

impl Entry for Patch {}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
struct PatchOptions {
    /// Let it change the kind.
    allow_kind_change: Option<bool>,
    /// Let it change the name.
    allow_name_change: Option<bool>,
}

#[derive(Model, Serialize)]
pub struct Replacement {
    /// A file of replacements. If it is set, `source` and `target` are ignored.
    path: Option<String>,
    /// The one object to copy from.
    #[tf(block)]
    source: Option<Source>,
    /// Where to copy to.
    #[tf(block)]
    #[serde(rename = "targets")]
    target: Vec<Target>,
}

impl Entry for Replacement {
    fn finish(&self, fields: Value) -> Result<String> {
        match self.path.as_deref() {
            Some(path) if !path.is_empty() => Ok(json!({ "path": path }).to_string()),
            _ if self.source.is_some() => Ok(fields.to_string()),
            _ => bail!("expected a `path` or a `source` block, but found neither"),
        }
    }
}

#[derive(Model, Serialize)]
pub struct Var {
    /// The `NAME` of `$(NAME)`.
    name: Option<String>,
    /// The object that holds the value.
    #[tf(block)]
    #[serde(rename = "objref")]
    obj_ref: Option<ObjectRef>,
    /// The field that holds it.
    #[tf(block)]
    #[serde(rename = "fieldref")]
    field_ref: Option<FieldRef>,
}

impl Entry for Var {}
