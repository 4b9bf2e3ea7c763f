//! Kustomization files and their like: YAML 1.1 by go-yaml v2, turned into JSON.

use std::collections::HashSet;
use std::mem;

use crate::parse::Reader;
use crate::resolve::{self, Look};
use crate::typed::{self, Value};
use crate::{
    Body, Budget, Dialect, Entry, Error, NODE_BYTES, Node, Result, Style, Tag, Text, fields, number,
};

/// Reads the first document into the tree that `sigs.k8s.io/yaml` would make JSON of.
///
/// Keys are strings, sorted, and a repeated one keeps its last value. A scalar has the text of its
/// JSON token, so `1.0` is the integer `1`. An empty input is null.
pub fn read_v2(bytes: &[u8]) -> Result<Node> {
    Budget::default().read_v2(bytes)
}

/// The same as [`read_v2`], except that a repeated key is an error.
pub fn read_v2_strict(bytes: &[u8]) -> Result<Node> {
    Budget::default().read_v2_strict(bytes)
}

impl Budget {
    /// Does what [`read_v2`] does, within this budget.
    pub fn read_v2(&self, bytes: &[u8]) -> Result<Node> {
        read(bytes, false, self)
    }

    /// Does what [`read_v2_strict`] does, within this budget.
    pub fn read_v2_strict(&self, bytes: &[u8]) -> Result<Node> {
        read(bytes, true, self)
    }
}

/// Whether the text, as a YAML 1.1 document, is anything but a string: kyaml's `IsValueNonString`.
pub fn is_non_string(text: &str) -> bool {
    let is_typed = |text| !matches!(resolve::look(text, Dialect::V2), None | Some(Look::Time(_)));
    let is_inert = |byte: u8| byte.is_ascii_graphic();
    match text.as_bytes() {
        [] => return false,
        [first, ..] if !first.is_ascii_alphanumeric() && *first != b'/' => {}
        [.., b':'] => {}
        bytes if bytes.iter().fold(true, |all, &byte| all & is_inert(byte)) => {
            return is_typed(text);
        }
        _ => {}
    }
    if text.contains('\n') {
        return false;
    }
    // This is enough for any text without aliases, and keeps those with aliases cheap.
    let mut reader = Reader::new(Dialect::V2);
    reader.allowance = reader.allowance.min(text.len().saturating_mul(4 * NODE_BYTES));
    match reader.first_document(text.as_bytes()) {
        Err(_) => false,
        Ok(None) => true,
        Ok(Some(node)) => match node.tag {
            _ if !decodes(&node) => false,
            Tag::Unset => !node.is_scalar() || is_typed(node.text()),
            tag => matches!(tag, Tag::Null | Tag::Bool | Tag::Int | Tag::Float),
        },
    }
}

/// Whether v2 can decode the tree, though JSON may be unable to hold it.
fn decodes(node: &Node) -> bool {
    let fits = |text: &str, tag| match tag {
        Tag::Float => typed::look_with_tag(text, tag, Dialect::V2, 0).is_ok(),
        _ => typed::with_tag(text.into(), tag, Dialect::V2, 0).is_ok(),
    };
    match &node.body {
        Body::Scalar(text) => fits(text, node.tag),
        Body::Seq(items) => items.iter().all(decodes),
        Body::Map(entries) => entries.iter().all(|entry| {
            !entry.has_collection_key()
                && fits(&entry.key, entry.key_tag)
                && (!entry.is_merge() || fields::merge_sources(entry.value.clone()).is_ok())
                && decodes(&entry.value)
        }),
    }
}

fn read(bytes: &[u8], strict: bool, budget: &Budget) -> Result<Node> {
    let document = budget.read(bytes, Dialect::V2, |reader| reader.first_document(bytes))?;
    let mut node = document.unwrap_or_else(Node::null);
    convert(&mut node, strict)?;
    Ok(node)
}

fn convert(node: &mut Node, strict: bool) -> Result<()> {
    (node.style, node.tagged) = (Style::Plain, false);
    match &mut node.body {
        Body::Scalar(text) => {
            let value = value_of(text, node.tag, node.line)?;
            let canonical = Text::new(value.text());
            (node.tag, node.style) = match value {
                Value::Str(_) | Value::Bytes(_) => (Tag::Str, Style::Double),
                _ => (resolve::tag_of(&canonical), Style::Plain),
            };
            *text = canonical;
        }
        Body::Seq(items) => items.iter_mut().try_for_each(|item| convert(item, strict))?,
        Body::Map(entries) => {
            let mut seen = strict.then(HashSet::new);
            gather(mem::take(entries), entries, &mut seen)?;
            fields::keep_last(entries);
            entries.iter_mut().try_for_each(|entry| convert(&mut entry.value, strict))?;
        }
    }
    Ok(())
}

/// Lists fields in the order that v2 assigns them, so a `<<` overrides the keys above it.
fn gather(
    entries: Vec<Entry>,
    out: &mut Vec<Entry>,
    seen: &mut Option<HashSet<(Text, bool)>>,
) -> Result<()> {
    for entry in entries {
        if entry.is_merge() && entry.key_tag == Tag::Other {
            for source in fields::merge_sources(entry.value)?.into_iter().rev() {
                if let Body::Map(entries) = source.body {
                    gather(entries, out, seen)?;
                }
            }
            continue;
        }
        let (key, is_string) = key_of(&entry)?;
        let entry = Entry { key, key_tag: Tag::Str, key_style: Style::Double, ..entry };
        if seen.as_mut().is_some_and(|seen| !seen.insert((entry.key.clone(), is_string))) {
            return Err(fields::repeated(&entry));
        }
        out.push(entry);
    }
    Ok(())
}

/// The key as JSON has it, and whether it was a string to begin with.
fn key_of(entry: &Entry) -> Result<(Text, bool)> {
    let line = entry.value.line;
    if entry.has_collection_key() {
        return Err(fields::collection_key(line));
    }
    let look = match entry.key_tag {
        Tag::Unset => resolve::look(&entry.key, Dialect::V2),
        Tag::Float => Some(typed::look_with_tag(&entry.key, Tag::Float, Dialect::V2, line)?),
        _ => None,
    };
    if let Some(Look::Float(value)) = look {
        let key = match value as f32 {
            f32::INFINITY => ".inf".into(),
            f32::NEG_INFINITY => "-.inf".into(),
            value if value.is_nan() => ".nan".into(),
            value => number::format_float32(value).into(),
        };
        return Ok((key, false));
    }
    match value_of(&entry.key, entry.key_tag, line)? {
        Value::Null => Err(Error::at(line, "a key cannot be null; put it in quotes")),
        Value::Int(value) if i64::try_from(value).is_err() => {
            Err(Error::at(line, "a key is too large an integer; put it in quotes"))
        }
        value => Ok((value.text().into(), matches!(value, Value::Str(_) | Value::Bytes(_)))),
    }
}

fn value_of(text: &str, tag: Tag, line: u32) -> Result<Value<'_>> {
    if tag != Tag::Unset {
        return typed::with_tag(text.into(), tag, Dialect::V2, line);
    }
    match resolve::look(text, Dialect::V2) {
        None | Some(Look::Time(_)) => Ok(Value::Str(text.into())),
        Some(look) => typed::from_look(look, line),
    }
}
