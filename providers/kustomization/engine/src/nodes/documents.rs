//! The objects in a file, with lists unwrapped.

use std::collections::VecDeque;

use interlock_goyaml::{Body, Node, Numbers, through_json};

use crate::base::error::{Error, Result};
use crate::base::limits::Budget;

/// Every object has a kind, and a name unless it is a list.
pub(crate) fn parse(content: &[u8], budget: &Budget) -> Result<Vec<Node>> {
    let documents = budget.read_documents(content)?;
    let mut pending = VecDeque::new();
    for node in documents.nodes {
        admit(node, documents.pieces == 1, &mut pending)?;
    }
    let mut objects = Vec::with_capacity(pending.len());
    while let Some(mut node) = pending.pop_front() {
        let items = if kind(&node).ends_with("List") { node.remove("items") } else { None };
        let Some(mut items) = items else {
            objects.push(node);
            continue;
        };
        through_json(&mut items, Numbers::Exact)?;
        match items.body {
            Body::Seq(items) => {
                items.into_iter().try_for_each(|item| admit(item, true, &mut pending))?;
            }
            _ if items.is_null() => {}
            _ => return Err(at(&items, format!("expected array in {}/items", kind(&node)))),
        }
    }
    Ok(objects)
}

/// A `List` that is alone in its text gives up its items as they are, not by way of JSON.
fn admit(mut node: Node, alone: bool, pending: &mut VecDeque<Node>) -> Result<()> {
    let is_wrapper = alone
        && matches!(kind(&node), "List" | "ResourceList")
        && (node.get("items").is_some() || node.get("functionConfig").is_some());
    if is_wrapper {
        return match node.remove("items").map(|items| items.body) {
            Some(Body::Seq(items)) => items.into_iter().try_for_each(|i| admit(i, false, pending)),
            Some(Body::Map(fields)) if !fields.is_empty() => {
                Err(at(&node, "expected array in List/items"))
            }
            _ => Ok(()),
        };
    }
    if !node.is_empty() {
        validate(&node)?;
        pending.push_back(node);
    }
    Ok(())
}

pub(crate) fn validate(node: &Node) -> Result<()> {
    let kind = kind(node);
    if !matches!(node.body, Body::Map(_)) {
        return Err(at(node, "missing Resource metadata: expected a map with kind and metadata"));
    }
    if kind.is_empty() {
        return Err(at(node, "missing kind in object"));
    }
    if !kind.ends_with("List") && crate::nodes::metadata::field(node, "name").is_empty() {
        return Err(at(node, format!("missing metadata.name in object of kind {kind}")));
    }
    Ok(())
}

fn kind(node: &Node) -> &str {
    node.get("kind").map_or("", Node::value)
}

fn at(node: &Node, message: impl std::fmt::Display) -> Error {
    Error::new(message).on_line(node.line)
}
