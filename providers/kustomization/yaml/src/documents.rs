//! Resource files and embedded documents, as kyaml reads them.

use std::borrow::Cow;
use std::collections::HashSet;

use memchr::{memchr, memchr_iter, memmem};

use crate::parse::Reader;
use crate::write::Shape;
use crate::{Body, Budget, Dialect, Entry, Error, NODE_BYTES, Node, Result, Style, Tag, Text};

/// The content of a resource file.
#[derive(Clone, Debug)]
pub struct Documents {
    /// The documents that are not null or blank. `{}` is among them.
    pub nodes: Vec<Node>,
    /// How many parts the separators cut the file into, empty ones included.
    pub pieces: usize,
}

/// Reads a file of resources as kyaml's `ByteReader` does, except that lists stay wrapped.
///
/// The only comments kept are those that start with `{`, since they may hold a schema.
pub fn read_documents(bytes: &[u8]) -> Result<Documents> {
    Budget::default().read_documents(bytes)
}

impl Budget {
    /// Does what [`read_documents`] does, within this budget.
    pub fn read_documents(&self, bytes: &[u8]) -> Result<Documents> {
        self.read(bytes, Dialect::V3, |reader| all_documents(reader, bytes))
    }

    /// Does what [`read_embedded`] does, within this budget.
    pub fn read_embedded(&self, text: &str) -> Result<Option<Node>> {
        self.read(text.as_bytes(), Dialect::V3, |reader| {
            reader.keep_comments = true;
            reader.keep_spelling = true;
            reader.first_document(text.as_bytes())
        })
    }
}

fn all_documents(reader: &mut Reader, bytes: &[u8]) -> Result<Documents> {
    let bytes = without_crlf(bytes);
    let mut documents = Documents { nodes: Vec::new(), pieces: 0 };
    let mut rest = Some(&*bytes).filter(|bytes| !bytes.is_empty());
    while let Some(text) = rest {
        let (piece, after) = cut(text, reader.line)?;
        documents.pieces += 1;
        (reader.keep_comments, reader.saw_merge) = (may_have_schema_comment(piece), false);
        if let Some(mut node) = reader.first_document(piece)?.filter(|node| !node.is_null()) {
            if reader.keep_comments {
                keep_schema_comments(&mut node);
            }
            if reader.saw_merge {
                expand_merges(&mut node)?;
            }
            if let Some(text) = open_ended_block(&mut node).filter(|_| ends_in_comment(piece)) {
                *text = format!("{text}\n").into();
            }
            // A file may hold millions of empty documents.
            reader.spend(NODE_BYTES, node.line)?;
            documents.nodes.push(node);
        }
        if after.is_some() {
            reader.line += count_lines(piece) + 1;
        }
        rest = after;
    }
    Ok(documents)
}

/// Reads YAML that is held in a string, so that [`write_v3`](crate::write_v3) can put it back with
/// its comments, anchors and tags. `<<` stays a field. `None` if there is no document.
pub fn read_embedded(text: &str) -> Result<Option<Node>> {
    Budget::default().read_embedded(text)
}

fn without_crlf(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (mut out, mut start) = (Vec::new(), 0);
    for index in memchr_iter(b'\r', bytes).filter(|index| bytes.get(index + 1) == Some(&b'\n')) {
        out.extend_from_slice(bytes.get(start..index).unwrap_or_default());
        start = index + 1;
    }
    if start == 0 {
        return bytes.into();
    }
    out.extend_from_slice(bytes.get(start..).unwrap_or_default());
    out.into()
}

fn count_lines(bytes: &[u8]) -> u32 {
    memchr_iter(b'\n', bytes).count() as u32
}

/// The text before the first whole line that starts with `---`, and the text after that line. The
/// first line is never a separator.
fn cut(text: &[u8], first_line: u32) -> Result<(&[u8], Option<&[u8]>)> {
    let parts = memmem::find(text, b"\n---").and_then(|index| {
        let after = text.get(index + 4..)?;
        let end = memchr(b'\n', after)?;
        Some((text.get(..=index)?, after.get(..end)?, after.get(end + 1..)?))
    });
    let Some((piece, remark, rest)) = parts else { return Ok((text, None)) };
    if String::from_utf8_lossy(remark).trim_start().starts_with(|c| c != '#') {
        let message = "invalid document separator: only a comment may follow `---`";
        return Err(Error::at(first_line + count_lines(piece), message));
    }
    Ok((piece, Some(rest)))
}

/// The text of a `|+` block that ends the document. v3 writes a blank line above a document's
/// closing comment, and reads it back as part of such a block.
fn open_ended_block(node: &mut Node) -> Option<&mut Text> {
    match &mut node.body {
        _ if node.style == Style::Flow => None,
        Body::Seq(items) => open_ended_block(items.last_mut()?),
        Body::Map(entries) => open_ended_block(&mut entries.last_mut()?.value),
        Body::Scalar(text) => {
            let keeps = text == "\n" || text.ends_with("\n\n");
            let is_block = |style| matches!(style, Style::Literal | Style::Folded);
            (keeps && is_block(Shape::of(text, Dialect::V3).style(node.style))).then_some(text)
        }
    }
}

fn ends_in_comment(piece: &[u8]) -> bool {
    let mut reader = Reader::new(Dialect::V3);
    reader.keep_comments = true;
    let comments = reader.first_document(piece).ok().flatten().and_then(|root| root.comments);
    comments.is_some_and(|comments| !comments.foot.is_empty())
}

fn opens_brace(after_hash: &[u8]) -> bool {
    after_hash.iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'{')
}

fn may_have_schema_comment(piece: &[u8]) -> bool {
    memchr_iter(b'#', piece).any(|index| piece.get(index + 1..).is_some_and(opens_brace))
}

fn keep_schema_comments(node: &mut Node) {
    if let Some(comments) = &mut node.comments {
        comments.foot.clear();
        for comment in [&mut comments.head, &mut comments.line] {
            if !opens_brace(comment.trim_start_matches('#').as_bytes()) {
                comment.clear();
            }
        }
    }
    node.comments.take_if(|comments| comments.head.is_empty() && comments.line.is_empty());
    match &mut node.body {
        Body::Scalar(_) => {}
        Body::Seq(items) => items.iter_mut().for_each(keep_schema_comments),
        Body::Map(entries) => entries.iter_mut().for_each(|e| keep_schema_comments(&mut e.value)),
    }
}

/// Replaces each `<<` by the fields that it names. As in kyaml, a `<<` among those fields comes
/// along as a field, and is merged only when the tree is written.
fn expand_merges(node: &mut Node) -> Result<()> {
    match &mut node.body {
        Body::Scalar(_) => Ok(()),
        Body::Seq(items) => items.iter_mut().try_for_each(expand_merges),
        Body::Map(entries) => {
            let is_merge = |entry: &mut Entry| entry.key_tag == Tag::Other && entry.is_merge();
            let mut merges: Vec<_> = entries.extract_if(.., is_merge).collect();
            if let [_, second, ..] = merges.as_slice() {
                let message = "duplicate merge key; list the maps under one `<<`";
                return Err(Error::at(second.value.line, message));
            }
            match merges.pop() {
                Some(merge) => add_missing(entries, crate::fields::merge_sources(merge.value)?),
                // kyaml clears the field by name, so one in quotes goes too.
                None => drop(entries.extract_if(.., |entry| entry.key == "<<").next()),
            }
            entries.iter_mut().try_for_each(|entry| expand_merges(&mut entry.value))
        }
    }
}

/// Earlier sources win, but the fields of later ones come first.
fn add_missing(entries: &mut Vec<Entry>, sources: Vec<Node>) {
    let own: HashSet<Text> = entries.iter().map(|entry| entry.key.clone()).collect();
    let mut places = std::collections::HashMap::new();
    for source in sources.into_iter().rev() {
        let Body::Map(fields) = source.body else { continue };
        let mut seen = HashSet::new();
        for field in fields {
            if !own.contains(&field.key) && seen.insert(field.key.clone()) {
                let place = *places.entry(field.key.clone()).or_insert(entries.len());
                match entries.get_mut(place) {
                    Some(entry) => *entry = field,
                    None => entries.push(field),
                }
            }
        }
    }
}
