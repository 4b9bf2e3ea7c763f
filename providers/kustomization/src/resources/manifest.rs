//! The JSON of one object.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Cx, Error, Result, bail};
use serde_json::Value;

use super::kinds;
use crate::id::{Format, ObjectId};

#[derive(Clone)]
pub struct Manifest {
    /// As written.
    pub text: String,
    pub value: Value,
    pub id: ObjectId,
    /// Whether no value of it may be shown.
    pub is_confidential: bool,
}

/// Whether the user gave a manifest as sensitive. A Secret is confidential either way.
#[derive(Clone, Copy, PartialEq)]
pub enum Sensitivity {
    Plain,
    Sensitive,
}

pub fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn check(text: &str) -> Result<()> {
    Manifest::read(text).map(drop)
}

/// Equal for two spellings of one object. `kubectl apply` adds empty annotations.
pub fn meaning(text: &str) -> Option<String> {
    let mut value: Value = serde_json::from_str(without_bom(text)).ok()?;
    let metadata = value.get_mut("metadata")?.as_object_mut()?;
    if metadata.get("annotations").and_then(Value::as_object).is_some_and(|all| all.is_empty()) {
        metadata.remove("annotations");
    }
    value.sort_all_objects();
    Some(value.to_string())
}

fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

impl Manifest {
    /// Also masks a Secret's values from now on.
    pub fn parse(text: &str, sensitivity: Sensitivity, cx: &Cx) -> Result<Self> {
        let mut manifest = Self::read(text)?;
        if sensitivity == Sensitivity::Sensitive {
            manifest.is_confidential = true;
        }
        for (key, value) in manifest.secret_values() {
            cx.mask_entry(key, &value);
        }
        Ok(manifest)
    }

    pub fn read(text: &str) -> Result<Self> {
        let hint = "Give one object as JSON: an element of a data source's `manifests`, \
                    jsonencode({...}), or jsonencode(yamldecode(...)) for YAML.";
        let text = without_bom(text);
        let value: Value = serde_json::from_str(text)
            .map_err(|error| Error::new(format!("The manifest is not JSON: {error}")).hint(hint))?;
        if !value.is_object() {
            return Err(Error::new("The manifest is not a JSON object").hint(hint));
        }
        let api_version = text_at(&value, "/apiVersion");
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let id = ObjectId {
            group: group.into(),
            version: version.into(),
            kind: text_at(&value, "/kind").into(),
            namespace: text_at(&value, "/metadata/namespace").into(),
            name: text_at(&value, "/metadata/name").into(),
        };
        for (field, given) in
            [("apiVersion", version), ("kind", &id.kind), ("metadata.name", &id.name)]
        {
            if given.is_empty() {
                bail!("The manifest needs a string `{field}`");
            }
        }
        let annotations = &value["metadata"]["annotations"];
        if !annotations.is_null() && !annotations.is_object() {
            bail!("The manifest's `metadata.annotations` must be an object");
        }
        let mut manifest = Self { text: text.into(), value, id, is_confidential: false };
        manifest.is_confidential = manifest.is_secret();
        Ok(manifest)
    }

    /// Stands for an object of which only the id is known.
    pub fn of_id(id: ObjectId) -> Self {
        Self { text: String::new(), value: serde_json::json!({}), id, is_confidential: false }
    }

    pub fn is_secret(&self) -> bool {
        kinds::is_secret(&self.id)
    }

    /// Each key of a Secret with its value: as written and, if that is base64 text, decoded.
    pub fn secret_values(&self) -> Vec<(&str, String)> {
        let mut forms = Vec::new();
        if !self.is_secret() {
            return forms;
        }
        let maps = ["data", "stringData"].map(|field| self.value[field].as_object());
        for (key, value) in maps.into_iter().flatten().flatten() {
            let Some(value) = value.as_str() else { continue };
            forms.push((key.as_str(), value.to_owned()));
            let decoded = STANDARD.decode(value.replace('\n', "")).unwrap_or_default();
            if let Ok(text) = String::from_utf8(decoded) {
                forms.push((key.as_str(), text));
            }
        }
        forms
    }

    /// Whether both name one object, at whatever version.
    pub fn is_same_object(&self, other: &Self) -> bool {
        let a = &self.id;
        let b = &other.id;
        (&a.group, &a.kind, &a.namespace, &a.name) == (&b.group, &b.kind, &b.namespace, &b.name)
    }

    pub fn means(&self, text: &str) -> bool {
        self.text == text || meaning(&self.text) == meaning(text)
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id.format(Format::Current))
    }
}
