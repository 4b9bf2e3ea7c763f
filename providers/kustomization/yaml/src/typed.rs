//! The value that a scalar has once it is decoded for JSON.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::parse::Reader;
use crate::resolve::{self, Look};
use crate::write::Shape;
use crate::{Dialect, Entry, Error, Node, Result, Style, Tag, number};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// A scalar that JSON can hold.
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i128),
    /// Always finite.
    Float(f64),
    Str(Cow<'a, str>),
    /// A `!!binary` that is not UTF-8.
    Bytes(Vec<u8>),
}

/// How a node reaches the decoder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// Written by v3 outside any brackets and parsed again.
    Block,
    /// The same inside brackets.
    Flow,
    /// As it is.
    Direct,
}

impl Route {
    /// The route of a collection's children.
    pub fn inside(self, collection: &Node) -> Self {
        if self == Self::Block && collection.style == Style::Flow { Self::Flow } else { self }
    }
}

impl Value<'_> {
    /// The text of its JSON token, or a string's content.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => if *value { "true" } else { "false" }.into(),
            Self::Int(value) => value.to_string().into(),
            Self::Float(value) => number::json_float(*value).into(),
            Self::Str(text) => Cow::Borrowed(text),
            Self::Bytes(bytes) => lossy(bytes).into(),
        }
    }
}

/// Go replaces each invalid byte, where Rust would replace each run.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// The value of a scalar node by v3's rules.
#[inline]
pub(crate) fn value_of(node: &Node, route: Route) -> Result<Value<'_>> {
    let text = node.text();
    let changes = route == Route::Block && (node.style == Style::Folded || text.starts_with('\t'));
    if node.tag == Tag::Str && !changes {
        return Ok(Value::Str(text.into()));
    }
    let text = if changes { rewritten(node)? } else { text.into() };
    let implicit = node.tag == Tag::Unset
        || route != Route::Direct && !node.tagged && resolve::tag_of(&text) == node.tag;
    if !implicit {
        return with_tag(text, node.tag, Dialect::V3, node.line);
    }
    let quoted =
        !node.style.is_plain() || route == Route::Flow && (text.is_empty() || text.contains(':'));
    match resolve::look(&text, Dialect::V3).filter(|_| !quoted) {
        Some(look) => from_look(look, node.line),
        None => Ok(Value::Str(text)),
    }
}

/// The value of text under an explicit tag.
pub(crate) fn with_tag(
    text: Cow<'_, str>,
    tag: Tag,
    dialect: Dialect,
    line: u32,
) -> Result<Value<'_>> {
    match tag {
        Tag::Unset | Tag::Str | Tag::Other => Ok(Value::Str(text)),
        Tag::Binary => match BASE64.decode(text.replace(['\r', '\n'], "")).map(String::from_utf8) {
            Ok(Ok(text)) => Ok(Value::Str(text.into())),
            Ok(Err(error)) => Ok(Value::Bytes(error.into_bytes())),
            Err(_) => Err(Error::at(line, "a !!binary value contains invalid base64 data")),
        },
        _ => match look_with_tag(&text, tag, dialect, line)? {
            Look::Time(_) if dialect == Dialect::V2 => Ok(Value::Str(text)),
            look => from_look(look, line),
        },
    }
}

/// Checks text against a null, boolean, numeric or timestamp tag.
pub(crate) fn look_with_tag(text: &str, tag: Tag, dialect: Dialect, line: u32) -> Result<Look> {
    match resolve::look(text, dialect) {
        Some(look) if look.tag() == tag => Ok(look),
        Some(Look::Int(value)) if tag == Tag::Float && i64::try_from(value).is_ok() => {
            Ok(Look::Float(value as f64))
        }
        look => {
            let found = crate::write::tag_name(look.map_or(Tag::Str, Look::tag));
            let wanted = crate::write::tag_name(tag);
            Err(Error::at(line, format!("cannot decode a {found} value as a {wanted}")))
        }
    }
}

pub(crate) fn from_look(look: Look, line: u32) -> Result<Value<'static>> {
    match look {
        Look::Null => Ok(Value::Null),
        Look::Bool(value) => Ok(Value::Bool(value)),
        Look::Int(value) => Ok(Value::Int(value)),
        Look::Float(value) if value.is_finite() => Ok(Value::Float(value)),
        Look::Float(_) => Err(Error::at(line, "JSON has no infinity or NaN; quote the value")),
        Look::Time(time) => time.rfc3339().map(|text| Value::Str(text.into())).ok_or_else(|| {
            Error::at(line, "a time zone must be less than 24 hours from UTC; quote the value")
        }),
    }
}

/// v3 cannot read back a block scalar of its own that starts with a tab.
pub(crate) fn leading_tab(line: u32) -> Error {
    Error::at(line, "multi-line text that starts with a tab cannot be written; remove the tab")
}

/// The text after v3 has written and read it, which moves the line breaks of a folded scalar.
fn rewritten(node: &Node) -> Result<Cow<'_, str>> {
    let text = node.text();
    let wanted =
        if node.style.is_plain() && text.contains('\n') { Style::Literal } else { node.style };
    match Shape::of(text, Dialect::V3).style(wanted) {
        Style::Literal | Style::Folded if text.starts_with('\t') => Err(leading_tab(node.line)),
        Style::Folded if text.contains('\n') => {
            let scalar = Node { style: Style::Folded, ..Node::scalar(text, Tag::Str) };
            let written = crate::write_v3(&Node::map(vec![Entry::new("k", scalar)]))?;
            let read = Reader::new(Dialect::V3).first_document(written.as_bytes())?;
            let scalar = read.as_ref().and_then(|map| map.get("k"));
            Ok(scalar.map_or(text, Node::text).to_owned().into())
        }
        _ => Ok(text.into()),
    }
}

/// A string after it has been written as JSON and read as YAML, which is not quite a superset.
pub(crate) fn json_as_yaml(text: &str, is_key: bool, line: u32) -> Result<Cow<'_, str>> {
    // JSON escapes a byte into at most six, so a shorter key is within YAML's 1024 characters.
    let is_long_key = is_key && text.len() > 170;
    let is_suspect = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    if !is_long_key && !text.contains(is_suspect) {
        return Ok(text.into());
    }
    let mut json = String::new();
    crate::write::json_string(text, &mut json);
    let document = if is_key { format!("{{{json}:0}}") } else { json };
    match Reader::new(Dialect::V3).first_document(document.as_bytes()) {
        Ok(Some(node)) if !is_key => Ok(node.text().to_owned().into()),
        Ok(_) => Ok(text.into()),
        Err(_) if text.contains(is_suspect) => {
            Err(Error::at(line, "control characters are not allowed in a string"))
        }
        Err(_) => Err(Error::at(line, "a key is longer than 1022 characters")),
    }
}
