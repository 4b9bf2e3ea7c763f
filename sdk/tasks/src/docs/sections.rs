//! Chooses the nested blocks that get a section, so that each shape is described once.

use std::collections::{BTreeMap, VecDeque};

use super::markdown;
use super::schema::{Attribute, Block, NestedBlock};

pub struct Section<'a> {
    pub path: Vec<&'a str>,
    pub block: &'a Block,
}

/// The sections of one page, shallowest first.
pub struct Sections<'a>(Vec<Section<'a>>);

impl<'a> Sections<'a> {
    /// The shallowest block of a shape has the section, unless a deeper one says more.
    pub fn of(root: &'a Block) -> Self {
        let mut sections = Self(Vec::new());
        let mut queue = VecDeque::from_iter(children(&[], root));
        while let Some(candidate) = queue.pop_front() {
            queue.extend(children(&candidate.path, candidate.block));
            if sections.describing(candidate.block).is_none() {
                sections.0.retain(|section| !describes(candidate.block, section.block));
                sections.0.push(candidate);
            }
        }
        sections
    }

    pub fn describing(&self, block: &Block) -> Option<&Section<'a>> {
        self.0.iter().find(|section| describes(section.block, block))
    }
}

fn children<'a>(path: &[&'a str], block: &'a Block) -> Vec<Section<'a>> {
    let attributes = block.attributes.iter();
    let objects = attributes.filter_map(|(name, it)| Some((name, &it.nested_type.as_ref()?.block)));
    let blocks = block.block_types.iter().map(|(name, nested)| (name, &nested.block));
    let child = |(name, block): (&'a String, &'a Block)| Section {
        path: [path, &[name.as_str()]].concat(),
        block,
    };
    objects.chain(blocks).map(child).collect()
}

/// Whether anything in `block` is required, at any depth.
pub fn requires_anything(block: &Block) -> bool {
    block.attributes.values().any(|attribute| attribute.required)
        || block.block_types.values().any(|nested| nested.min_items > 0)
        || children(&[], block).iter().any(|child| requires_anything(child.block))
}

/// Whether the section of `full` is true of `copy` too, given a note if `copy` requires nothing.
fn describes(full: &Block, copy: &Block) -> bool {
    Needs::Same.match_blocks(full, copy)
        || (Needs::Ignored.match_blocks(full, copy) && !requires_anything(copy))
}

/// Whether two blocks must require the same fields in order to match.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Same,
    Ignored,
}

impl Needs {
    fn match_blocks(self, full: &Block, copy: &Block) -> bool {
        all_match(&full.attributes, &copy.attributes, |a, b| self.match_attributes(a, b))
            && all_match(&full.block_types, &copy.block_types, |a, b| self.match_nested(a, b))
    }

    fn match_attributes(self, full: &Attribute, copy: &Attribute) -> bool {
        let flags = |it: &Attribute| {
            (it.required || it.optional, it.sensitive, it.write_only, it.deprecated)
        };
        full.r#type == copy.r#type
            && flags(full) == flags(copy)
            && (self == Self::Ignored || full.required == copy.required)
            && says_all_of(&full.description, &copy.description)
            && match (&full.nested_type, &copy.nested_type) {
                (Some(a), Some(b)) => {
                    a.nesting_mode == b.nesting_mode && self.match_blocks(&a.block, &b.block)
                }
                (a, b) => a.is_none() && b.is_none(),
            }
    }

    fn match_nested(self, full: &NestedBlock, copy: &NestedBlock) -> bool {
        let flags = |it: &NestedBlock| (it.nesting_mode, it.max_items, it.block.deprecated);
        flags(full) == flags(copy)
            && (self == Self::Ignored || full.min_items == copy.min_items)
            && says_all_of(&full.block.description, &copy.block.description)
            && self.match_blocks(&full.block, &copy.block)
    }
}

fn all_match<T>(
    full: &BTreeMap<String, T>,
    copy: &BTreeMap<String, T>,
    matches: impl Fn(&T, &T) -> bool,
) -> bool {
    full.keys().eq(copy.keys()) && full.values().zip(copy.values()).all(|(a, b)| matches(a, b))
}

/// A field without a description of its own still has the sentences that the SDK appends, such as
/// its default. So `copy` may have any sentences of `full` but the first.
fn says_all_of(full: &str, copy: &str) -> bool {
    if full == copy {
        return true;
    }
    let (opening, rest) = markdown::split_opening(full);
    let after_first = opening.split_once(". ").map_or("", |(_, others)| others);
    let appended = markdown::one_line(&format!("{after_first} {rest}"));
    markdown::one_line(copy).split(". ").all(|sentence| appended.contains(sentence))
}
