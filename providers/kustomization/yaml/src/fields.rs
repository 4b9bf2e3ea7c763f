//! The fields that a map has once v3 has decoded it for JSON.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::typed::{self, Route};
use crate::{Body, Dialect, Entry, Error, Node, Result, Style, Tag, limits, resolve};

/// Whether the key needs no work: a string, and not `<<`.
#[inline]
pub(crate) fn has_ordinary_key(entry: &Entry) -> bool {
    key_tag(entry) == Tag::Str && !entry.is_merge()
}

/// The type of a key that has been written and read again.
#[inline]
fn key_tag(entry: &Entry) -> Tag {
    match entry.key_tag {
        Tag::Unset if entry.key_style.is_plain() && !entry.key.is_empty() => {
            resolve::tag_of(&entry.key)
        }
        Tag::Unset => Tag::Str,
        Tag::Null if entry.key.is_empty() => Tag::Str,
        tag => tag,
    }
}

/// A map's fields with string keys and no `<<`. `depth` is 1 for the root.
pub(crate) fn decoded(entries: &[Entry], route: Route, depth: usize) -> Result<Cow<'_, [Entry]>> {
    if entries.iter().all(has_ordinary_key) {
        return Ok(entries.into());
    }
    decode(entries.to_vec(), route, depth).map(Cow::Owned)
}

/// Decodes the maps further down too, so that each level does not copy them again.
fn decode(entries: Vec<Entry>, route: Route, depth: usize) -> Result<Vec<Entry>> {
    let mut fields = Vec::new();
    // The root is decoded into a map of strings, which takes any scalar but null as a key.
    let takes_any = depth == 1 && route != Route::Direct;
    if entries.iter().all(has_ordinary_key) {
        fields = entries;
    } else {
        gather(entries, route, takes_any, depth, &mut HashSet::new(), &mut fields)?;
    }
    for field in &mut fields {
        decode_within(&mut field.value, route, depth + 1)?;
    }
    Ok(fields)
}

fn decode_within(node: &mut Node, route: Route, depth: usize) -> Result<()> {
    let route = route.inside(node);
    match &mut node.body {
        Body::Scalar(_) => Ok(()),
        Body::Seq(items) => {
            limits::check_depth(depth, node.line)?;
            items.iter_mut().try_for_each(|item| decode_within(item, route, depth + 1))
        }
        Body::Map(entries) => {
            limits::check_depth(depth, node.line)?;
            *entries = decode(std::mem::take(entries), route, depth)?;
            Ok(())
        }
    }
}

fn gather(
    entries: Vec<Entry>,
    route: Route,
    takes_any: bool,
    depth: usize,
    taken: &mut HashSet<crate::Text>,
    fields: &mut Vec<Entry>,
) -> Result<()> {
    by_bytes(&entries)?;
    let mut merge = None;
    for mut entry in entries {
        let (tag, line) = (key_tag(&entry), entry.value.line);
        if entry.is_merge() {
            merge = Some(entry.value);
            continue;
        }
        if entry.has_collection_key() {
            return Err(collection_key(line));
        }
        let quoted_in_flow =
            route == Route::Flow && tag == Tag::Timestamp && entry.key.contains(':');
        if tag == Tag::Null || tag != Tag::Str && !takes_any && !quoted_in_flow {
            let message = format!("the key{} is not a string; put it in quotes", quoted(&entry));
            return Err(Error::at(line, message));
        }
        match tag {
            Tag::Str | Tag::Other => {}
            Tag::Binary => {
                let key = typed::with_tag(entry.key.as_str().into(), tag, Dialect::V3, line)?;
                entry.key = key.text().into();
            }
            _ => drop(typed::look_with_tag(&entry.key, tag, Dialect::V3, line)?),
        }
        if taken.insert(entry.key.clone()) {
            if route == Route::Flow {
                carry_out_of_flow(&mut entry.value);
            }
            fields.push(Entry { key_tag: Tag::Str, key_style: Style::Double, ..entry });
        }
    }
    let Some(merge) = merge else { return Ok(()) };
    limits::check_depth(depth, merge.line)?;
    let route = route.inside(&merge);
    for source in merge_sources(merge)? {
        let route = route.inside(&source);
        if let Body::Map(entries) = source.body {
            gather(entries, route, true, depth + 1, taken, fields)?;
        }
    }
    Ok(())
}

/// Restyles a node from inside brackets so that it has the same value outside.
fn carry_out_of_flow(node: &mut Node) {
    let text = node.text();
    if !node.is_scalar() {
        node.style = Style::Flow;
    } else if !node.style.is_plain() || text.is_empty() || text.contains([':', '\n']) {
        node.style = Style::Double;
    }
}

pub(crate) fn collection_key(line: u32) -> Error {
    Error::at(line, "invalid map key: a list or map cannot be a key; quote text like {{this}}")
}

/// The maps that the value of a `<<` names.
pub(crate) fn merge_sources(value: Node) -> Result<Vec<Node>> {
    let line = value.line;
    let sources = match value.body {
        Body::Seq(items) => items,
        _ => vec![value],
    };
    if sources.iter().all(|source| matches!(source.body, Body::Map(_))) {
        return Ok(sources);
    }
    Err(Error::at(line, "map merge requires a map or a list of maps as the value of `<<`"))
}

/// The fields in JSON's order. A repeated key is an error.
pub(crate) fn by_bytes(entries: &[Entry]) -> Result<Vec<&Entry>> {
    let mut sorted: Vec<_> = entries.iter().collect();
    if !entries.is_sorted_by(|a, b| a.key.as_str() < b.key.as_str()) {
        sorted.sort_by_key(|entry| entry.key.as_str());
        if let Some([_, second]) = sorted.array_windows().find(|[a, b]| a.key == b.key) {
            return Err(repeated(second));
        }
    }
    Ok(sorted)
}

pub(crate) fn repeated(entry: &Entry) -> Error {
    Error::at(entry.value.line, format!("mapping key{} already defined; remove one", quoted(entry)))
}

/// The key as an error shows it, after a space, or nothing.
fn quoted(entry: &Entry) -> String {
    if entry.key_may_be_a_value() { String::new() } else { format!(" {:?}", entry.key) }
}

/// Sorts fields as JSON does and keeps the last of each key.
pub(crate) fn keep_last(entries: &mut Vec<Entry>) {
    entries.reverse();
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    entries.dedup_by(|a, b| a.key == b.key);
}
