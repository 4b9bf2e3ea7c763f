//! An object's `metadata`.

use std::collections::BTreeMap;

use interlock_goyaml::{Body, Entry, Node, Tag, Text};

use crate::base::error::{Result, fail};
use crate::nodes::tree::{self, Kind};

/// Labels or annotations as kustomize sees them: the source text of each value.
pub(crate) type Strings = BTreeMap<Text, Text>;

pub(crate) fn field<'a>(object: &'a Node, key: &str) -> &'a str {
    get(object, key).map_or("", Node::value)
}

pub(crate) fn get<'a>(object: &'a Node, key: &str) -> Option<&'a Node> {
    object.get("metadata")?.get(key)
}

pub(crate) fn annotation<'a>(object: &'a Node, key: &str) -> Option<&'a Node> {
    get(object, "annotations")?.get(key)
}

/// Sets a name or namespace. Unless the old one had quotes, the text is typed by its looks.
pub(crate) fn set(object: &mut Node, key: &str, value: &str) -> Result<()> {
    match tree::ensure(object, "metadata", Kind::Map)? {
        Some(metadata) => tree::set_field(metadata, key, Node::scalar(value, Tag::Unset)),
        None => Ok(()),
    }
}

pub(crate) fn set_namespace(object: &mut Node, namespace: &str) -> Result<()> {
    if !namespace.is_empty() {
        return set(object, "namespace", namespace);
    }
    object.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
    Ok(())
}

/// The annotations, made a map if they are missing, empty or a scalar.
pub(crate) fn annotations_mut(object: &mut Node) -> Result<&mut Vec<Entry>> {
    let metadata = tree::ensure(object, "metadata", Kind::Map)?;
    let annotations = metadata.map(|m| tree::ensure(m, "annotations", Kind::Map)).transpose()?;
    let Some(annotations) = annotations.flatten() else { fail!("metadata must be a map") };
    if annotations.is_scalar() || annotations.is_empty() {
        *annotations = Node::map(Vec::new());
    }
    match &mut annotations.body {
        Body::Map(entries) => Ok(entries),
        _ => fail!("metadata.annotations must be a map, not a list"),
    }
}

pub(crate) fn strings(object: &Node, field: &str) -> Result<Strings> {
    let Some(map) = get(object, field) else { return Ok(Strings::new()) };
    // kustomize reads a list as keys and values by turns.
    let (pairs, []) = map.items().as_chunks() else {
        fail!("metadata.{field} must be a map, not a list")
    };
    let listed = pairs.iter().map(|[key, value]| (tree::text(key), tree::text(value)));
    let mapped = map.entries().iter().map(|entry| (entry.key.clone(), tree::text(&entry.value)));
    Ok(listed.chain(mapped).collect())
}

/// Replaces the labels or annotations. An empty map is left out.
pub(crate) fn set_strings(object: &mut Node, field: &str, strings: Strings) -> Result<()> {
    let Some(metadata) = tree::ensure(object, "metadata", Kind::Map)? else { return Ok(()) };
    metadata.remove(field);
    if strings.is_empty() {
        return Ok(());
    }
    tree::set_field(metadata, field, tree::string_map(strings)?)
}

/// Edits the labels or annotations, which makes all of them strings.
pub(crate) fn edit(object: &mut Node, field: &str, edit: impl FnOnce(&mut Strings)) -> Result<()> {
    let mut all = strings(object, field)?;
    edit(&mut all);
    set_strings(object, field, all)
}
