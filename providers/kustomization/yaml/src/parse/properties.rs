//! Anchors, aliases, tags and directives.

use super::Parser;
use crate::{Body, Dialect, Error, MAX_ALIAS_BYTES, NODE_BYTES, Node, Result, Tag, limits, number};

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";
/// Every use of a `%TAG` copies its prefix.
const MAX_PREFIX: usize = 1024;

/// The anchor and tag before a node.
#[derive(Default)]
pub(super) struct Properties<'a> {
    /// The name, and where it stands.
    anchor: Option<(&'a str, usize)>,
    tag: Option<SpelledTag<'a>>,
}

pub(super) struct SpelledTag<'a> {
    spelling: &'a str,
    /// None for a lone `!`.
    tag: Option<Tag>,
}

/// A node that aliases may copy.
pub(super) struct Anchored {
    node: Node,
    pos: usize,
    bytes: usize,
    height: usize,
}

impl Properties<'_> {
    pub fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

impl<'a> Parser<'a> {
    /// Adds the properties on this line, and returns whether there were any.
    #[inline]
    pub(super) fn properties(&mut self, properties: &mut Properties<'a>) -> Result<bool> {
        let start = self.pos;
        loop {
            let more = match self.peek() {
                b'&' => Properties { anchor: Some((self.name()?, self.pos)), tag: None },
                b'!' => Properties { anchor: None, tag: Some(self.tag()?) },
                _ => return Ok(self.pos > start),
            };
            self.join(properties, more)?;
            self.skip_blanks();
        }
    }

    #[inline]
    pub(super) fn join(&self, to: &mut Properties<'a>, more: Properties<'a>) -> Result<()> {
        if to.anchor.and(more.anchor).is_some() || to.tag.is_some() && more.tag.is_some() {
            return self.fail("a node can have only one anchor and one tag");
        }
        to.anchor = to.anchor.or(more.anchor);
        to.tag = to.tag.take().or(more.tag);
        Ok(())
    }

    #[inline]
    pub(super) fn finish(&mut self, mut node: Node, properties: Properties<'a>) -> Result<Node> {
        if !properties.is_empty() {
            self.apply(&mut node, properties)?;
        }
        Ok(node)
    }

    fn apply(&mut self, node: &mut Node, properties: Properties<'a>) -> Result<()> {
        let mut spelling = Vec::new();
        if let Some(spelled) = properties.tag {
            let tag = spelled.tag.or((self.reader.dialect == Dialect::V2).then_some(Tag::Other));
            if let Some(tag) = tag.filter(|_| node.is_scalar()) {
                (node.tag, node.tagged) = (tag, true);
            }
            if tag.is_some_and(|tag| tag == Tag::Other || !node.is_scalar()) {
                spelling.push(spelled.spelling.to_owned());
            }
        }
        if let Some((name, pos)) = properties.anchor {
            spelling.insert(0, format!("&{name}"));
            // An anchor of the same name inside the node comes later, so it wins.
            if self.anchors.get(name).is_none_or(|other| other.pos < pos) {
                let (bytes, height) = measure(node);
                self.spend_on_alias(bytes)?;
                self.anchors.insert(name, Anchored { node: node.clone(), pos, bytes, height });
            }
        }
        if self.reader.keep_spelling && !spelling.is_empty() {
            node.comments.get_or_insert_default().properties = spelling.join(" ");
        }
        Ok(())
    }

    pub(super) fn alias(&mut self) -> Result<Node> {
        let name = self.name()?;
        // The name is not shown: it may be a password that starts with a star.
        let Some(anchored) = self.anchors.get(name) else {
            return self.fail("unknown anchor referenced; define it earlier in the same document, or quote text that starts with '*'");
        };
        limits::check_depth(self.depth + anchored.height, self.line)?;
        let (mut node, bytes) = (anchored.node.clone(), anchored.bytes);
        self.spend_on_alias(bytes)?;
        if self.reader.keep_spelling {
            node.comments.get_or_insert_default().alias = name.to_owned();
        }
        Ok(node)
    }

    /// After the colon of a `<<`, a list of maps may be written out but not named by an alias.
    #[inline]
    pub(super) fn check_merged_alias(&self, key: &Node) -> Result<()> {
        if key.tag != Tag::Other || key.text() != "<<" || self.reader.keep_spelling {
            return Ok(());
        }
        let alias = self.rest().trim_ascii_start().strip_prefix(b"*");
        let name = alias.and_then(|rest| rest.split(|&byte| !is_word(byte)).next());
        match name.and_then(|name| self.anchors.get(str::from_utf8(name).ok()?)) {
            Some(Anchored { node: Node { body: Body::Seq(_), .. }, .. }) => {
                self.fail("map merge cannot take an alias of a list; write `<<: [*one, *other]`")
            }
            _ => Ok(()),
        }
    }

    fn spend_on_alias(&mut self, bytes: usize) -> Result<()> {
        self.reader.alias_budget =
            self.reader.alias_budget.checked_sub(bytes).ok_or_else(|| {
                let mib = MAX_ALIAS_BYTES >> 20;
                Error::at(
                    self.line,
                    format!("excessive aliasing: aliases expand to over {mib} MiB"),
                )
            })?;
        self.spend(bytes)
    }

    /// The name after `&` or `*`.
    pub(super) fn name(&mut self) -> Result<&'a str> {
        self.pos += 1;
        self.fresh = false;
        let name = self.take_while(is_word);
        if name.is_empty() || !(self.is_separator(0) || b"?:,]}%@`".contains(&self.peek())) {
            return self.fail("an anchor or alias needs a name of letters, digits, '-' and '_'; quote text that starts with '&' or '*'");
        }
        Ok(name)
    }

    pub(super) fn tag(&mut self) -> Result<SpelledTag<'a>> {
        let start = self.pos;
        self.fresh = false;
        let uri = if self.peek_at(1) == b'<' {
            self.pos += 2;
            let uri = self.take_while(is_uri);
            let closed = self.peek() == b'>';
            self.pos += usize::from(closed);
            unescape(uri).filter(|uri| closed && !uri.is_empty())
        } else {
            let shorthand = self.take_while(is_uri);
            self.expand(shorthand)
        };
        let Some(uri) = uri.filter(|_| self.is_separator(0)) else {
            return self.fail("found a malformed tag; quote text that starts with '!'");
        };
        let tag = (uri != "!").then_some(match uri.strip_prefix(STANDARD_PREFIX) {
            Some("str") => Tag::Str,
            Some("int") => Tag::Int,
            Some("float") => Tag::Float,
            Some("bool") => Tag::Bool,
            Some("null") => Tag::Null,
            Some("timestamp") => Tag::Timestamp,
            Some("binary") => Tag::Binary,
            _ => Tag::Other,
        });
        Ok(SpelledTag { spelling: self.since(start), tag })
    }

    /// The full name of `!suffix`, `!!suffix` or `!handle!suffix`.
    fn expand(&self, shorthand: &str) -> Option<String> {
        if shorthand == "!" {
            return Some(shorthand.to_owned());
        }
        let (handle, suffix) = shorthand.split_at_checked(handle_length(shorthand))?;
        let prefix = match (self.tag_handles.get(handle), handle) {
            (Some(prefix), _) => prefix,
            (None, "!") => "!",
            (None, "!!") => STANDARD_PREFIX,
            (None, _) => return None,
        };
        unescape(&format!("{prefix}{suffix}")).filter(|_| !suffix.is_empty())
    }

    pub(super) fn directive(&mut self) -> Result<()> {
        self.fresh = false;
        let name = self.directive_word(|byte| byte > b' ');
        let valid = match name {
            "%YAML" => {
                let version = self.directive_word(|byte| byte.is_ascii_digit() || byte == b'.');
                version == "1.1" && self.tag_handles.insert(name, version).is_none()
            }
            "%TAG" => {
                let handle = self.directive_word(|byte| byte > b' ');
                let prefix = self.directive_word(is_uri);
                if prefix.len() > MAX_PREFIX {
                    return self
                        .fail(&format!("a `%TAG` prefix is over {MAX_PREFIX} bytes; shorten it"));
                }
                handle.starts_with('!')
                    && handle_length(handle) == handle.len()
                    && !prefix.is_empty()
                    && self.tag_handles.insert(handle, prefix).is_none()
            }
            _ => false,
        };
        if valid && (self.peek() == b'#' || self.is_separator(0)) {
            return Ok(());
        }
        self.fail("found a directive other than `%YAML 1.1` or a new `%TAG`; quote text that starts with '%'")
    }

    fn directive_word(&mut self, wanted: fn(u8) -> bool) -> &'a str {
        let word = self.take_while(wanted);
        self.skip_blanks();
        word
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_uri(byte: u8) -> bool {
    is_word(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte)
}

fn handle_length(shorthand: &str) -> usize {
    match shorthand.bytes().enumerate().skip(1).find(|&(_, byte)| !is_word(byte)) {
        Some((index, b'!')) => index + 1,
        _ => 1,
    }
}

fn unescape(uri: &str) -> Option<String> {
    let mut parts = uri.as_bytes().split(|&byte| byte == b'%');
    let mut bytes = parts.next()?.to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::try_from(number::hexadecimal(digits)?).ok()?);
        bytes.extend(rest);
    }
    String::from_utf8(bytes).ok()
}

/// What a copy of the node costs, and how many levels it has.
fn measure(node: &Node) -> (usize, usize) {
    let notes = node.comments.as_ref().map_or(0, |notes| {
        let texts = [&notes.head, &notes.line, &notes.foot, &notes.properties, &notes.alias];
        texts.iter().map(|text| NODE_BYTES + text.len()).sum()
    });
    if let Body::Scalar(text) = &node.body {
        return (NODE_BYTES + notes + text.len(), 0);
    }
    let fields = node.entries().iter().map(|entry| (NODE_BYTES + entry.key.len(), &entry.value));
    let children = node.items().iter().map(|item| (0, item)).chain(fields);
    children.fold((NODE_BYTES + notes, 1), |(bytes, height), (key, child)| {
        let below = measure(child);
        (bytes + key + below.0, height.max(below.1 + 1))
    })
}
