//! kyaml's `RNode.String()`: the tree by go-yaml v3, in its own order and styles.

use super::scalar::{self, Place};
use super::{MAX_SIMPLE_KEY, Shape, end_line, pad, shape};
use crate::{Body, Comments, Dialect, Entry, Node, Result, Style, Tag, fields, limits, resolve};

static NO_COMMENTS: Comments = Comments {
    head: String::new(),
    line: String::new(),
    foot: String::new(),
    properties: String::new(),
    alias: String::new(),
};

/// The tree as go-yaml v3 writes it for kyaml: indented by two, with unindented lists and no limit
/// on the length of a line. Styles and comments are kept.
pub fn write_v3(node: &Node) -> Result<String> {
    let mut writer = Writer { out: String::new(), inline: true, foot_indent: None, depth: 0 };
    writer.head(node, 0);
    writer.node(node, Position::Root, 0)?;
    if !comments(node).foot.is_empty() {
        writer.foot_indent = Some(0);
        writer.foot(node, 0);
    }
    end_line(&mut writer.out);
    limits::check_output(&writer.out, 0)?;
    Ok(writer.out)
}

pub(crate) fn tag_name(tag: Tag) -> &'static str {
    match tag {
        Tag::Unset | Tag::Other => "",
        Tag::Str => "!!str",
        Tag::Int => "!!int",
        Tag::Float => "!!float",
        Tag::Bool => "!!bool",
        Tag::Null => "!!null",
        Tag::Timestamp => "!!timestamp",
        Tag::Binary => "!!binary",
    }
}

fn comments(node: &Node) -> &Comments {
    node.comments.as_deref().unwrap_or(&NO_COMMENTS)
}

/// What a node follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Root,
    /// `-`, `?`, or the `:` that goes with a `?`.
    Indicator,
    /// A key and its colon.
    Value,
    /// The start of a field outside brackets.
    Key,
    Flow,
}

struct Writer {
    out: String,
    /// Whether a block collection may start on this line.
    inline: bool,
    /// The column of a foot comment just written. A blank line parts it from a sibling.
    foot_indent: Option<usize>,
    depth: usize,
}

impl Writer {
    /// Writes a node and its line comment. `indent` is the column of what it holds.
    fn node(&mut self, node: &Node, position: Position, indent: usize) -> Result<()> {
        let notes = comments(node);
        let mut line_comment = notes.line.as_str();
        if notes.alias.is_empty() {
            self.word(&notes.properties);
        }
        match &node.body {
            _ if !notes.alias.is_empty() => self.word(&format!("*{}", notes.alias)),
            Body::Scalar(_) => self.scalar(node, position, indent.max(2), &mut line_comment),
            _ => {
                self.depth += 1;
                limits::check_depth(self.depth, node.line)?;
                let is_empty = node.items().is_empty() && node.entries().is_empty();
                if position == Position::Flow || node.style == Style::Flow || is_empty {
                    self.flow(node, indent.max(2))?;
                } else {
                    self.line_comment(std::mem::take(&mut line_comment), indent);
                    self.block(node, position, indent)?;
                }
                self.depth -= 1;
            }
        }
        if position == Position::Flow && !(notes.line.is_empty() && notes.foot.is_empty()) {
            self.out.push(',');
        }
        self.line_comment(line_comment, indent);
        Ok(())
    }

    fn block(&mut self, node: &Node, position: Position, indent: usize) -> Result<()> {
        let dash = if position == Position::Value { indent - 2 } else { indent };
        for item in node.items() {
            self.head(item, dash);
            self.indicator('-', dash);
            self.node(item, Position::Indicator, dash + 2)?;
            self.foot(item, dash);
        }
        for entry in node.entries() {
            self.head(&entry.value, indent);
            let (key, is_simple) = key_node(entry)?;
            if is_simple {
                self.start_line(indent);
                self.node(&key, Position::Key, indent + 2)?;
                self.out.push(':');
                self.node(&entry.value, Position::Value, indent + 2)?;
            } else {
                self.indicator('?', indent);
                self.node(&key, Position::Indicator, indent + 2)?;
                self.indicator(':', indent);
                self.node(&entry.value, Position::Indicator, indent + 2)?;
            }
            self.foot(&entry.value, indent);
        }
        Ok(())
    }

    fn flow(&mut self, node: &Node, indent: usize) -> Result<()> {
        let is_list = matches!(node.body, Body::Seq(_));
        self.word(if is_list { "[" } else { "{" });
        let fields = node.entries().iter().map(|entry| (Some(entry), &entry.value));
        let mut needs_comma = false;
        for (entry, value) in node.items().iter().map(|item| (None, item)).chain(fields) {
            if needs_comma {
                self.out.push(',');
            }
            self.head(value, indent);
            if self.at_line_start() {
                self.start_line(indent);
            }
            if let Some(entry) = entry {
                let (key, is_simple) = key_node(entry)?;
                self.word(if is_simple { "" } else { "?" });
                self.node(&key, Position::Flow, indent + 2)?;
                self.out.push_str(if is_simple { ":" } else { " :" });
            }
            self.node(value, Position::Flow, indent + 2)?;
            self.foot(value, indent);
            needs_comma = comments(value).line.is_empty() && comments(value).foot.is_empty();
        }
        if is_list && self.at_line_start() {
            self.start_line(indent - 2);
        }
        self.out.push(if is_list { ']' } else { '}' });
        self.inline = false;
        Ok(())
    }

    /// Takes the line comment if it goes after a block's header.
    fn scalar(&mut self, node: &Node, position: Position, indent: usize, comment: &mut &str) {
        let text = node.text();
        let fits_tag = node.tag == Tag::Unset || resolve::tag_of(text) == node.tag;
        if node.tagged || !fits_tag && node.tag != Tag::Str {
            let is_merge = node.tag == Tag::Other && !node.tagged && text == "<<";
            self.word(if is_merge { "!!merge" } else { tag_name(node.tag) });
        }
        let confined = matches!(position, Position::Key | Position::Flow);
        let wanted = match node.style {
            Style::Plain | Style::Flow if text.contains('\n') => Style::Literal,
            Style::Plain | Style::Flow if node.tag == Tag::Str && !node.tagged && !fits_tag => {
                Style::Double
            }
            Style::Plain | Style::Flow
                if confined && text.is_empty()
                    || position == Position::Flow
                        && text.contains([',', '?', ':', '[', ']', '{', '}']) =>
            {
                Style::Single
            }
            style => style,
        };
        let shape = Shape::of(text, Dialect::V3);
        let (style, comment) = match shape.style(wanted) {
            Style::Literal | Style::Folded if confined => (Style::Double, ""),
            style @ (Style::Literal | Style::Folded) => (style, std::mem::take(comment)),
            Style::Plain if text.is_empty() => return self.inline = false,
            style => (style, ""),
        };
        self.space();
        scalar::write(&mut self.out, text, (shape, style), Place::unfolded(indent), comment);
    }

    fn at_line_start(&self) -> bool {
        self.out.ends_with(shape::is_break)
    }

    fn start_line(&mut self, indent: usize) {
        if self.inline {
            return self.space();
        }
        end_line(&mut self.out);
        if self.foot_indent.take() == Some(indent) {
            self.out.push('\n');
        }
        pad(&mut self.out, indent);
    }

    fn indicator(&mut self, indicator: char, indent: usize) {
        self.start_line(indent);
        self.out.push(indicator);
        self.inline = true;
    }

    fn space(&mut self) {
        if self.out.ends_with(|c| !matches!(c, ' ' | '[' | '{') && !shape::is_break(c)) {
            self.out.push(' ');
        }
        self.inline = false;
    }

    fn word(&mut self, word: &str) {
        if !word.is_empty() {
            self.space();
            self.out.push_str(word);
        }
    }

    fn head(&mut self, node: &Node, indent: usize) {
        let head = &comments(node).head;
        if !head.is_empty() {
            self.start_line(indent);
            self.comment(head, indent);
        }
    }

    fn line_comment(&mut self, comment: &str, indent: usize) {
        if !comment.is_empty() {
            if !self.out.is_empty() && !self.out.ends_with(' ') {
                self.out.push(' ');
            }
            self.comment(comment, indent);
        }
    }

    fn foot(&mut self, node: &Node, indent: usize) {
        let foot = &comments(node).foot;
        if !foot.is_empty() {
            self.inline = false;
            self.start_line(indent);
            self.comment(foot, indent);
            self.foot_indent = Some(indent);
        }
    }

    fn comment(&mut self, comment: &str, indent: usize) {
        for (index, line) in comment.split_terminator('\n').enumerate() {
            if !line.is_empty() {
                pad(&mut self.out, if index == 0 { 0 } else { indent });
                self.out.push_str(if line.starts_with('#') { "" } else { "# " });
            }
            self.out.push_str(line);
            self.out.push('\n');
        }
        self.inline = false;
    }
}

/// The key as a node, and whether it can do without a `?`.
fn key_node(entry: &Entry) -> Result<(Node, bool)> {
    if entry.has_collection_key() {
        return Err(fields::collection_key(entry.value.line));
    }
    let is_multiline = entry.key.contains(|c| shape::is_break(c) || matches!(c, '\r' | '\u{85}'));
    let key = Node { style: entry.key_style, ..Node::scalar(entry.key.clone(), entry.key_tag) };
    Ok((key, !is_multiline && entry.key.len() <= MAX_SIMPLE_KEY))
}
