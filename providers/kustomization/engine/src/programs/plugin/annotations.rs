//! The annotations through which a build and its plugins talk.

use interlock_goyaml::{Body, Entry, Node, Style, Tag};

pub(super) fn get<'a>(object: &'a Node, key: &str) -> Option<&'a str> {
    Some(object.get("metadata")?.get("annotations")?.get(key)?.text())
}

pub(super) fn set(object: &mut Node, key: &str, value: &str) {
    let style = if value.contains('\n') { Style::Literal } else { Style::Single };
    let Some(metadata) = object.get_mut("metadata") else { return };
    let mut annotations = metadata.remove("annotations").unwrap_or_else(Node::null);
    if !matches!(annotations.body, Body::Map(_)) {
        annotations = Node::map(Vec::new());
    }
    put(&mut annotations, key, Node { style, ..Node::scalar(value, Tag::Str) });
    if let Body::Map(fields) = &mut metadata.body {
        fields.insert(0, Entry::new("annotations", annotations));
    }
}

/// Removes an annotation, and the map if it was the last.
pub(super) fn take(object: &mut Node, key: &str) -> Option<Node> {
    let metadata = object.get_mut("metadata")?;
    let annotations = metadata.get_mut("annotations")?;
    let value = annotations.remove(key)?;
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
    Some(value)
}

fn put(map: &mut Node, key: &str, value: Node) {
    map.remove(key);
    if let Body::Map(entries) = &mut map.body {
        entries.push(Entry::new(key, value));
    }
}
