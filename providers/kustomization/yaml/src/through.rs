//! What a trip through JSON does to a tree, computed in place.

use std::borrow::Cow;

use crate::typed::{self, Route, Value};
use crate::write::Shape;
use crate::{
    Body, Dialect, Error, Node, Result, Style, Tag, Text, fields, format_float, limits, number,
    order, resolve,
};

/// Which trip through JSON a tree takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// That of a JSON patch: kyaml's `MarshalJSON` and `UnmarshalJSON`. Every number is rounded to
    /// an `f64`, and the styles are those that go-yaml v3 picks.
    Float,
    /// That of an item of a list kind: the JSON is read as YAML. Integers stay exact, strings are
    /// double-quoted and collections have [`Style::Flow`].
    Exact,
}

/// Makes the tree what it would be after the trip: keys sorted, scalars typed, links and comments
/// gone. Lines stay. After an error, the tree is partly changed.
pub fn through_json(node: &mut Node, numbers: Numbers) -> Result<()> {
    match numbers {
        Numbers::Float => convert(node, Route::Block, numbers, 1),
        Numbers::Exact => convert(node, Route::Direct, numbers, 1),
    }
}

/// The second half of [`Numbers::Float`], for a tree that already stands for JSON.
pub fn from_json(node: &mut Node) -> Result<()> {
    convert(node, Route::Direct, Numbers::Float, 1)
}

fn convert(node: &mut Node, route: Route, numbers: Numbers, depth: usize) -> Result<()> {
    let inside = route.inside(node);
    match &mut node.body {
        Body::Scalar(_) => convert_scalar(node, route, numbers)?,
        Body::Seq(items) => {
            limits::check_depth(depth, node.line)?;
            items.iter_mut().try_for_each(|item| convert(item, inside, numbers, depth + 1))?;
        }
        Body::Map(entries) => {
            limits::check_depth(depth, node.line)?;
            if let Cow::Owned(decoded) = fields::decoded(entries, inside, depth)? {
                *entries = decoded;
            }
            entries.sort_by(|a, b| a.key.cmp(&b.key));
            if let Some([_, second]) = entries.array_windows().find(|[a, b]| a.key == b.key) {
                return Err(fields::repeated(second));
            }
            if numbers == Numbers::Float {
                order::sort(entries, Dialect::V3);
            }
            for entry in entries {
                entry.key_style = string_style(&mut entry.key, true, numbers, entry.value.line)?;
                entry.key_tag = Tag::Str;
                convert(&mut entry.value, inside, numbers, depth + 1)?;
            }
        }
    }
    if !node.is_scalar() {
        node.tag = Tag::Unset;
        let in_brackets = numbers == Numbers::Exact || node.is_empty();
        node.style = if in_brackets { Style::Flow } else { Style::Plain };
    }
    (node.tagged, node.written, node.link, node.comments) = (false, false, 0, None);
    Ok(())
}

fn convert_scalar(node: &mut Node, route: Route, numbers: Numbers) -> Result<()> {
    let rounds = numbers == Numbers::Float;
    let is_json_number =
        rounds && route == Route::Direct && matches!(node.tag, Tag::Int | Tag::Float);
    let value = match is_json_number.then(|| json_number(node.text())).flatten() {
        Some(value) if value.is_finite() => Value::Float(value),
        Some(_) => return Err(Error::at(node.line, "a number is too large for a 64-bit float")),
        None => typed::value_of(node, route)?,
    };
    let is_string = matches!(value, Value::Str(_) | Value::Bytes(_));
    let changed: Option<Text> = match value {
        Value::Str(Cow::Borrowed(_)) => None,
        Value::Int(value) if rounds => Some(format_float(value as f64).into()),
        Value::Float(value) if rounds => Some(format_float(value).into()),
        value => Some(value.text().into()),
    };
    let Body::Scalar(text) = &mut node.body else { return Ok(()) };
    if let Some(changed) = changed {
        *text = changed;
    }
    (node.tag, node.style) = if is_string {
        (Tag::Str, string_style(text, false, numbers, node.line)?)
    } else {
        (resolve::tag_of(text), Style::Plain)
    };
    Ok(())
}

/// JSON's numbers have no limit on their digits, and keep the sign of a zero.
fn json_number(text: &str) -> Option<f64> {
    let is_octal = number::integer(text).is_some_and(|value| text.parse() != Ok(value));
    text.parse().ok().filter(|_| !is_octal)
}

/// The style that a string comes back with. Reading JSON as YAML may also change its text.
fn string_style(text: &mut Text, is_key: bool, numbers: Numbers, line: u32) -> Result<Style> {
    if numbers == Numbers::Exact {
        if let Cow::Owned(changed) = typed::json_as_yaml(text, is_key, line)? {
            *text = changed.into();
        }
        return Ok(Style::Double);
    }
    match Shape::of(text, Dialect::V3).string_style(text, Dialect::V3) {
        Style::Literal if text.starts_with('\t') => Err(typed::leading_tab(line)),
        style => Ok(style),
    }
}
