//! YAML and JSON as kustomize's Go libraries read and write them.
//!
//! kustomize reads resources with go-yaml v3 and its own files with go-yaml v2, and it prints an
//! object by way of v3, JSON and v2 again. Each step leaves marks on the output. This crate reads
//! both dialects into one [`Node`] tree and computes the end result of those steps in one pass.

mod budget;
mod documents;
mod error;
mod fields;
mod input;
mod json;
mod limits;
mod node;
mod number;
mod order;
mod parse;
mod resolve;
mod through;
mod timestamp;
mod typed;
mod v2;
mod write;

pub use budget::{BUDGET_BYTES, Budget, NODE_BYTES};
pub use documents::{Documents, read_documents, read_embedded};
pub use error::{Error, Result};
pub use json::read_json;
pub use limits::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_INPUT, MAX_MEMBERS, MAX_OUTPUT};
pub use node::{Body, Comments, Entry, Node, Style, Tag, Text};
pub use number::format_float;
pub use through::{Numbers, from_json, through_json};
pub use v2::{is_non_string, read_v2, read_v2_strict};
pub use write::{write_json, write_json_indented, write_v3, write_yaml};

/// The go-yaml version whose rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    V2,
    V3,
}
