//! The blocks that render helm charts.

use interlock::{Model, Result, ResultExt, bail, check};
use interlock_goyaml::{Body, Node, Numbers, Style, Tag, read_documents, through_json, write_json};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::document::Entry;
use super::no_blanks;

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HelmGlobals {
    /// The directory that holds charts, and that pulled ones go to; `charts` by default.
    #[serde(serialize_with = "expanded")]
    chart_home: Option<String>,
    /// Helm's configuration directory; a temporary one by default.
    #[serde(serialize_with = "expanded")]
    config_home: Option<String>,
}

fn expanded<S: serde::Serializer>(
    path: &Option<String>,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    path.as_deref().map(crate::options::in_home).serialize(serializer)
}

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HelmChart {
    /// The chart's name.
    name: Option<String>,
    /// Its version.
    version: Option<String>,
    /// The repository to pull it from, if it is not in `chart_home`.
    repo: Option<String>,
    /// The name of the release.
    release_name: Option<String>,
    /// The namespace of the release.
    namespace: Option<String>,
    /// Render the chart's custom resource definitions too.
    #[serde(rename = "includeCRDs")]
    include_crds: Option<bool>,
    /// Leave out the chart's tests.
    skip_tests: Option<bool>,
    /// A file of values, in place of the chart's own.
    values_file: Option<String>,
    /// Values, as a YAML map.
    values_inline: Option<String>,
    /// How `values_inline` meets the file: `override` (the default), `merge` or `replace`.
    #[tf(check = check::one_of(&["override", "replace", "merge"]))]
    values_merge: Option<String>,
    /// What the chart sees as `Capabilities.APIVersions`.
    #[tf(check = no_blanks)]
    api_versions: Option<Vec<String>>,
    /// What it sees as `Capabilities.KubeVersion`.
    kube_version: Option<String>,
}

/// A chart whose values are JSON text already, so that their nulls and numbers stay as they are.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WithValues {
    #[serde(flatten)]
    fields: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    values_inline: Option<Box<RawValue>>,
}

impl Entry for HelmChart {
    fn finish(&self, mut fields: Value) -> Result<String> {
        if let Some(fields) = fields.as_object_mut() {
            fields.remove("valuesInline");
        }
        let text = self.values_inline.as_deref().unwrap_or_default();
        let values_inline = values(text).at(Self::ATTR.values_inline)?;
        Ok(serde_json::to_string(&WithValues { fields, values_inline })?)
    }
}

/// Upstream reads these as it does a resource, not a kustomization, so `yes` stays a string.
fn values(yaml: &str) -> Result<Option<Box<RawValue>>> {
    let Some(mut values) = read_documents(yaml.as_bytes())?.nodes.into_iter().next() else {
        return Ok(None);
    };
    if !matches!(values.body, Body::Map(_)) {
        bail!("expected a YAML map, such as yamlencode({{ replicas = 2 }})");
    }
    quote_keys(&mut values);
    through_json(&mut values, Numbers::Exact)?;
    let mut json = String::new();
    write_json(&values, &mut json)?;
    Ok(Some(RawValue::from_string(json)?))
}

/// Charts do take maps whose keys are numbers, such as ports.
fn quote_keys(node: &mut Node) {
    match &mut node.body {
        Body::Scalar(_) => {}
        Body::Seq(items) => {
            for item in items {
                quote_keys(item);
            }
        }
        Body::Map(entries) => {
            for entry in entries {
                if matches!(entry.key_tag, Tag::Int | Tag::Float | Tag::Bool) {
                    (entry.key_tag, entry.key_style) = (Tag::Str, Style::Double);
                }
                quote_keys(&mut entry.value);
            }
        }
    }
}
