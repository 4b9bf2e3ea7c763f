//! kustomize's output: the tree's JSON, as go-yaml v2 would read and write it.

use super::scalar::{self, Place};
use super::{MAX_SIMPLE_KEY, Shape, atomically, end_line, pad};
use crate::typed::{self, Route, Value};
use crate::{
    Body, Dialect, Entry, Node, Result, Style, fields, format_float, limits, number, order,
};

const WIDTH: usize = 80;

/// Appends the tree as `kustomize build` prints an object. On an error, `out` is left as it was.
pub fn write_yaml(node: &Node, out: &mut String) -> Result<()> {
    let root = Slot { indent: 0, after_key: None, route: Route::Block, depth: 1 };
    atomically(out, |out| write_node(out, node, root))
}

/// Where a node goes.
#[derive(Clone, Copy)]
struct Slot {
    /// The column of its fields, or of a scalar's further lines.
    indent: usize,
    /// The column after the colon of its key. Otherwise, the output stands at `indent`.
    after_key: Option<usize>,
    route: Route,
    depth: usize,
}

/// Writes a node and ends its last line.
fn write_node(out: &mut String, node: &Node, slot: Slot) -> Result<()> {
    limits::check_output(out, node.line)?;
    let inner = Slot { route: slot.route.inside(node), depth: slot.depth + 1, ..slot };
    match &node.body {
        Body::Scalar(_) => write_scalar(out, node, slot),
        Body::Seq(items) => {
            limits::check_depth(slot.depth, node.line)?;
            // A list under a key is not indented.
            let indent = slot.indent - if slot.after_key.is_some() { 2 } else { 0 };
            if items.is_empty() {
                write_word(out, "[]", slot);
            }
            for (index, item) in items.iter().enumerate() {
                start_member(out, index, indent, slot);
                out.push_str("- ");
                write_node(out, item, Slot { indent: indent + 2, after_key: None, ..inner })?;
            }
            Ok(())
        }
        Body::Map(entries) => {
            limits::check_depth(slot.depth, node.line)?;
            let entries = fields::decoded(entries, inner.route, slot.depth)?;
            if entries.is_empty() {
                write_word(out, "{}", slot);
            }
            let write_member = |(index, entry)| {
                start_member(out, index, slot.indent, slot);
                write_field(out, entry, inner)
            };
            if order::is_plainly_sorted(&entries) {
                return entries.iter().enumerate().try_for_each(write_member);
            }
            let mut sorted = fields::by_bytes(&entries)?;
            order::sort(&mut sorted, Dialect::V2);
            sorted.into_iter().enumerate().try_for_each(write_member)
        }
    }
}

fn start_member(out: &mut String, index: usize, indent: usize, slot: Slot) {
    if index == 0 {
        if slot.after_key.is_none() {
            return;
        }
        out.push('\n');
    }
    pad(out, indent);
}

fn write_field(out: &mut String, entry: &Entry, slot: Slot) -> Result<()> {
    let (key, indent) = (entry.key.as_str(), slot.indent + 2);
    let shape = Shape::of(key, Dialect::V2);
    if !shape.is_usual() || key.len() > MAX_SIMPLE_KEY {
        typed::json_as_yaml(key, true, entry.value.line)?;
    }
    let style = shape.string_style(key, Dialect::V2);
    let is_multiline = shape.is_multiline() || !shape.is_usual() && key.contains('\r');
    let after_key = if is_multiline || key.len() > MAX_SIMPLE_KEY {
        out.push_str("? ");
        scalar::write(out, key, (shape, style), Place { column: indent, indent, width: WIDTH }, "");
        end_line(out);
        pad(out, slot.indent);
        out.push_str(": ");
        None
    } else if style == Style::Plain && shape.is_usual() {
        out.push_str(key);
        out.push(':');
        Some(slot.indent + key.len() + 1)
    } else {
        let start = out.len();
        scalar::write(out, key, (shape, style), Place::unfolded(indent), "");
        out.push(':');
        Some(slot.indent + out.get(start..).unwrap_or_default().chars().count())
    };
    write_node(out, &entry.value, Slot { indent, after_key, ..slot })
}

fn write_scalar(out: &mut String, node: &Node, slot: Slot) -> Result<()> {
    match typed::value_of(node, slot.route)? {
        Value::Str(text) => write_string(out, &text, node.line, slot)?,
        Value::Bytes(bytes) => write_string(out, &typed::lossy(&bytes), node.line, slot)?,
        // JSON writes a whole float without a point, and then it reads as an integer.
        Value::Float(value) => match number::integer(&number::json_float(value)) {
            Some(whole) => write_word(out, &whole.to_string(), slot),
            None => write_word(out, &format_float(value), slot),
        },
        value => write_word(out, &value.text(), slot),
    }
    Ok(())
}

fn write_string(out: &mut String, text: &str, line: u32, slot: Slot) -> Result<()> {
    let mut shape = Shape::of(text, Dialect::V2);
    let reread =
        if shape.is_usual() { text.into() } else { typed::json_as_yaml(text, false, line)? };
    if let std::borrow::Cow::Owned(changed) = &reread {
        shape = Shape::of(changed, Dialect::V2);
    }
    if slot.after_key.is_some() {
        out.push(' ');
    }
    let column = slot.after_key.map_or(slot.indent, |column| column + 1);
    let place = Place { column, indent: slot.indent.max(2), width: WIDTH };
    scalar::write(out, &reread, (shape, shape.string_style(&reread, Dialect::V2)), place, "");
    end_line(out);
    Ok(())
}

fn write_word(out: &mut String, word: &str, slot: Slot) {
    if slot.after_key.is_some() {
        out.push(' ');
    }
    out.push_str(word);
    out.push('\n');
}
