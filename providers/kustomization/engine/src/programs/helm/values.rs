//! The values file that helm is given.

use std::path::Path;

use interlock_goyaml::{Body, Entry, Node, Style, Tag};
use serde_json::Value;

use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::config::helm::{Chart, Values};
use crate::load::loader::Loader;
use crate::resource::merge::{Lists, strategic};
use crate::resource::schema::Schemas;

/// What helm gets with one `-f`.
pub(super) struct File {
    /// How errors name it.
    pub label: String,
    pub content: Vec<u8>,
}

impl File {
    /// Its values, as helm reads them.
    pub(super) fn parse(&self) -> Result<Node> {
        let values = interlock_goyaml::read_v2(&self.content);
        values.map_err(|error| Error::from(error).in_file(&self.label))
    }
}

/// `valuesMerge`: how `valuesInline` meets the values file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precedence {
    InlineWins,
    FileWins,
    InlineOnly,
}

impl Precedence {
    pub(super) fn of(chart: &Chart) -> Result<Self> {
        match chart.values_merge.as_str() {
            "" | "override" => Ok(Self::InlineWins),
            "merge" => Ok(Self::FileWins),
            "replace" => Ok(Self::InlineOnly),
            other => fail!("valuesMerge must be one of [merge override replace], not '{other}'"),
        }
    }
}

/// The chart's values file, or else the one in its `directory`, combined with `valuesInline`.
pub(super) fn combine(
    chart: &Chart,
    precedence: Precedence,
    directory: &Path,
    loader: &Loader,
) -> Result<File> {
    let path = match chart.values_file.as_str() {
        "" => directory.join("values.yaml").to_string_lossy().into_owned(),
        path => path.to_owned(),
    };
    let label = loader.label(&path);
    if chart.values_inline.is_empty() {
        return Ok(File { label, content: loader.read(&path)? });
    }
    let mut values = map_node(&chart.values_inline);
    if precedence != Precedence::InlineOnly {
        let mut other =
            parse(&loader.read(&path)?, loader.budget()).map_err(|e| e.in_file(&label))?;
        if precedence == Precedence::InlineWins {
            std::mem::swap(&mut values, &mut other);
        }
        if !strategic(&mut values, &mut other, &Schemas::default(), Lists::Append, loader.budget())?
        {
            values = Node::map(Vec::new());
        }
    }
    restyle(&mut values);
    let mut text = String::new();
    interlock_goyaml::write_yaml(&values, &mut text)
        .map_err(|error| Error::from(error).in_file(&label))?;
    Ok(File { label, content: text.into_bytes() })
}

fn parse(bytes: &[u8], budget: &Budget) -> Result<Node> {
    match budget.read_documents(bytes)?.nodes.into_iter().next() {
        Some(node) if matches!(node.body, Body::Map(_)) => Ok(node),
        _ => fail!("valuesInline can only be merged with a map; try `valuesMerge: replace`"),
    }
}

fn map_node(values: &Values) -> Node {
    let entry = |(key, value): (&String, &Value)| Entry {
        key_tag: Tag::Str,
        ..Entry::new(key.as_str(), node(value))
    };
    Node::map(values.iter().map(entry).collect())
}

fn node(value: &Value) -> Node {
    match value {
        Value::Null => Node::null(),
        Value::Bool(truth) => Node::scalar(truth.to_string(), Tag::Bool),
        Value::Number(n) => match n.as_f64() {
            // Kustomize holds every inline number as a float, which rounds integers past 2^53.
            Some(rounded) if !n.is_f64() => {
                let fits = rounded > i64::MIN as f64 && rounded < u64::MAX as f64;
                Node::scalar(rounded.to_string(), if fits { Tag::Int } else { Tag::Float })
            }
            _ => Node::scalar(n.to_string(), Tag::Float),
        },
        Value::String(text) => Node::string(text.as_str()),
        Value::Array(items) => Node::seq(items.iter().map(node).collect()),
        Value::Object(values) => map_node(values),
    }
}

/// Unlike an object's, a value's type is its tag, whatever style the merge gave it.
fn restyle(node: &mut Node) {
    node.style = if node.tag == Tag::Str { Style::Double } else { Style::Plain };
    match &mut node.body {
        Body::Scalar(_) => {}
        Body::Seq(items) => items.iter_mut().for_each(restyle),
        Body::Map(entries) => entries.iter_mut().for_each(|entry| restyle(&mut entry.value)),
    }
}
