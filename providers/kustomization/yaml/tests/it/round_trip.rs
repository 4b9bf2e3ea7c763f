//! Seeded random trees come back from every writer and reader unchanged.

use std::collections::BTreeSet;

use fastrand::Rng;
use interlock_goyaml::{
    Entry, Node, Numbers, Tag, read_documents, read_embedded, read_json, read_v2, through_json,
    write_json_indented, write_v3,
};

use crate::{json, yaml};

const TREES: u64 = 1000;

/// None of these is a character that kustomize alters or refuses.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "  ", "\n", "\n\n", "a", "word ", "some more words ", "é", "😀", "x\t", "\r", "\u{1b}",
    "\u{a0}", "\u{2028}", ":", ": ", "#", " #", "-", "- ", "?", "'", "\"", "\\", "[", "}", ",", "&",
    "*", "!", "|", ">", "%", "---", "...", "~", "null", "true", "yes", "0", "12", ".5", "1e3", "0x",
    "2001-01-01",
];

fn text(rng: &mut Rng) -> String {
    let count = [0, 1, 1, 2, 4, 40][rng.usize(..6)];
    (0..count).map(|_| *rng.choice(FRAGMENTS).unwrap()).collect()
}

fn map(rng: &mut Rng, depth: u32) -> Node {
    let keys: BTreeSet<_> = (0..rng.usize(..5)).map(|_| text(rng)).collect();
    let field = |key: String| Entry { key_tag: Tag::Str, ..Entry::new(key, tree(rng, depth)) };
    Node::map(keys.into_iter().map(field).collect())
}

fn tree(rng: &mut Rng, depth: u32) -> Node {
    match rng.u8(..if depth == 0 { 8 } else { 12 }) {
        0 => Node::null(),
        1 => Node::scalar(rng.bool().to_string(), Tag::Bool),
        2 => Node::scalar(rng.i16(..).to_string(), Tag::Int),
        3 => Node::scalar(format!("{:e}", rng.f64() * 10f64.powi(rng.i32(-30..15))), Tag::Float),
        4..8 => Node::string(text(rng)),
        8..10 => Node::seq((0..rng.usize(..4)).map(|_| tree(rng, depth - 1)).collect()),
        _ => map(rng, depth - 1),
    }
}

fn survives(trip: impl Fn(&Node) -> Node) {
    for seed in 0..TREES {
        let node = map(&mut Rng::with_seed(seed), 3);
        assert_eq!(json(&trip(&node)), Ok(json(&node).unwrap()), "seed {seed}");
    }
}

#[test]
fn output_reads_back_as_a_resource() {
    survives(|node| read_documents(yaml(node).unwrap().as_bytes()).unwrap().nodes.remove(0));
}

#[test]
fn output_reads_back_as_yaml_11() {
    survives(|node| read_v2(yaml(node).unwrap().as_bytes()).unwrap());
}

#[test]
fn v3_reads_back() {
    survives(|node| read_embedded(&write_v3(node).unwrap()).unwrap().unwrap());
}

#[test]
fn json_reads_back() {
    survives(|node| {
        let mut out = String::new();
        write_json_indented(node, &mut out).unwrap();
        read_json(out.as_bytes()).unwrap()
    });
}

#[test]
fn a_trip_through_json_keeps_the_value() {
    for numbers in [Numbers::Float, Numbers::Exact] {
        survives(|node| {
            let mut node = node.clone();
            through_json(&mut node, numbers).unwrap();
            node
        });
    }
}
