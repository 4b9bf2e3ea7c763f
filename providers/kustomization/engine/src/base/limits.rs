//! Bounds on one build, far above anything real, so that input which multiplies itself ends soon.
//!
//! A build has one [`Budget`] of bytes. It pays for each file that it reads, each node that it
//! parses or copies, and each text that it sets. The costs here stand for the rest of its work.

pub(crate) use interlock_goyaml::Budget;
use interlock_goyaml::{NODE_BYTES, Node};

/// How deep kustomizations may include one another.
pub const MAX_NESTED_BASES: usize = 64;

/// The cost of loading a kustomization, which is mostly system calls.
pub(crate) const KUSTOMIZATION_BYTES: usize = 8 << 10;
/// The cost of opening a file.
pub(crate) const FILE_BYTES: usize = 512;
/// The cost of an object's identity and its places in the indexes.
pub(crate) const OBJECT_BYTES: usize = 512;
/// The cost of one step's look at one object.
pub(crate) const VISIT_BYTES: usize = 16;
/// The cost of comparing the merge keys of two list items.
pub(crate) const COMPARISON_BYTES: usize = 16;
/// The cost of a field, besides the text of its key and value.
pub(crate) const FIELD_BYTES: usize = 2 * NODE_BYTES;

/// The cost of a node's direct members, without what lies below them.
pub(crate) fn members_bytes(node: &Node) -> usize {
    let items = node.items().iter().map(|item| NODE_BYTES + item.text().len());
    let fields = node.entries().iter();
    let fields = fields.map(|field| FIELD_BYTES + field.key.len() + field.value.text().len());
    items.chain(fields).sum()
}
