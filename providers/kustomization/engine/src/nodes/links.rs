//! Values that kustomize shares by accident.
//!
//! A label or annotation that one transformer adds in several places of an object is one node
//! there, so a later write to one place shows in all. Such nodes carry the same `link` here.

use interlock_goyaml::{Body, Node};

use crate::nodes::tree;

/// Whether a linked node was written at or directly under `node`.
pub(crate) fn touched(node: &Node) -> bool {
    let is_touched = |node: &Node| node.written && node.link != 0;
    is_touched(node) || node.entries().iter().any(|entry| is_touched(&entry.value))
}

/// Gives each linked node the value that was written to one of them.
pub(crate) fn settle(object: &mut Node) {
    let mut written = Vec::new();
    collect(object, &mut written);
    if !written.is_empty() {
        spread(object, &written);
    }
}

/// A copy that shares nothing.
pub(crate) fn copy(node: &Node) -> Node {
    fn unlink(node: &mut Node) {
        node.link = 0;
        children(node).for_each(unlink);
    }
    let mut copy = node.clone();
    unlink(&mut copy);
    copy
}

/// Of two writes, the one under the later key comes first: a merge patch makes it last.
fn collect(node: &mut Node, written: &mut Vec<Node>) {
    if node.link != 0 {
        if std::mem::take(&mut node.written) {
            written.push(node.clone());
        }
        return;
    }
    let mut runs = Vec::new();
    let start = written.len();
    for entry in tree::entries_mut(node) {
        let before = written.len();
        collect(&mut entry.value, written);
        runs.extend((before..written.len()).map(|_| entry.key.clone()));
    }
    if runs.len() > 1 {
        let mut found: Vec<_> = runs.into_iter().zip(written.drain(start..)).collect();
        found.sort_by(|a, b| b.0.cmp(&a.0));
        written.extend(found.into_iter().map(|(_, node)| node));
    }
    tree::items_mut(node).iter_mut().rev().for_each(|item| collect(item, written));
}

fn spread(node: &mut Node, written: &[Node]) {
    if node.link == 0 {
        children(node).for_each(|child| spread(child, written));
    } else if let Some(value) = written.iter().find(|value| value.link == node.link) {
        node.clone_from(value);
    }
}

fn children(node: &mut Node) -> impl Iterator<Item = &mut Node> {
    let (items, entries): (&mut [_], &mut [_]) = match &mut node.body {
        Body::Scalar(_) => (&mut [], &mut []),
        Body::Seq(items) => (items, &mut []),
        Body::Map(entries) => (&mut [], entries),
    };
    items.iter_mut().chain(entries.iter_mut().map(|entry| &mut entry.value))
}
