//! Seeded mutations never panic a reader or writer. `INTERLOCK_FUZZ_CASES` sets how many are tried.

use std::panic::catch_unwind;

use fastrand::Rng;
use interlock_goyaml::{
    Node, Numbers, from_json, is_non_string, read_documents, read_embedded, read_json, read_v2,
    read_v2_strict, through_json, write_v3,
};

use crate::{json, yaml};

const SAMPLES: &[&str] = &[
    "# head\na: &x {b: [1, 'c', \"d\\n\\u00e9\"], e: ~} # line\nf:\n  <<: *x\n  g: !!str 0x1F\n# foot\n",
    "a: |+\n  one\n   two\n\nb: >2-\n    three\n  four\nc: five\n  six\n---\nd: 2001-1-1 1:2:3.5\n",
    "%TAG !e! tag:e,1:\n---\n? a\n: - !e!b c\n  - - d: 1.5e3\n      é10: !!binary aGk=\n...\n",
    r#"{"a": [1, -2.5e+3, true, null], "b": {"c": "\ud83d\ude00 d"}, "a02": ""}"#,
    "a: # {\"x\": 1}\n- [b: c, ? d, # e\n  {f, <<: [{g: 1}]}]\n- \"h\\\n  i\n\n  j\"\n",
];

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    " ", "\n", "\n  ", "\t", "\r", ":", ": ", "- ", "? ", "#", "[", "]", "{", "}", ",", "\"", "'",
    "|", ">", "+", "9", "&x ", "*x", "!", "!!float ", "\\", "\\x", "\\U", "---", "...", "%", "<<: ",
    "é", "😀", "\u{85}", "\u{2028}", "\u{feff}", "0000000000000000000",
];

fn mutant(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = rng.choice(SAMPLES).unwrap().as_bytes().to_vec();
    for _ in 0..rng.usize(1..5) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..12));
        let (replaced, with) = match rng.u8(..12) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (0..start, Vec::new()),
            2 => (start..start, vec![rng.u8(..)]),
            3 | 4 => (start..end, Vec::new()),
            5 => (start..end, bytes[start..end].repeat(rng.usize(2..30))),
            _ => (start..start, rng.choice(TOKENS).unwrap().as_bytes().to_vec()),
        };
        bytes.splice(replaced, with);
    }
    bytes
}

/// Hands every tree that a reader makes to every writer. Returns how many could be printed.
pub fn exercise(bytes: &[u8]) -> usize {
    let text = String::from_utf8_lossy(bytes);
    is_non_string(&text);
    let mut nodes = read_documents(bytes).map(|documents| documents.nodes).unwrap_or_default();
    nodes.extend([read_v2(bytes), read_v2_strict(bytes), read_json(bytes)].into_iter().flatten());
    nodes.extend(read_embedded(&text).ok().flatten());
    nodes.iter().filter(|node| prints(node)).count()
}

fn prints(node: &Node) -> bool {
    let _ = (json(node), write_v3(node), from_json(&mut node.clone()));
    for numbers in [Numbers::Float, Numbers::Exact] {
        let _ = through_json(&mut node.clone(), numbers);
    }
    let Ok(output) = yaml(node) else { return false };
    // A key `<<` is printed bare, as kustomize prints it, and then reads as a merge.
    assert!(read_v2(output.as_bytes()).is_ok() || output.contains("<<"), "cannot read {output:?}");
    true
}

#[test]
fn mutants_are_read_or_refused() {
    let cases = std::env::var("INTERLOCK_FUZZ_CASES").map_or(5000, |cases| cases.parse().unwrap());
    let mut printed = 0;
    for seed in 0..cases {
        let bytes = mutant(&mut Rng::with_seed(seed));
        let trees = catch_unwind(|| exercise(&bytes));
        assert!(trees.is_ok(), "seed {seed}: {}", bytes.escape_ascii());
        printed += u64::from(trees.unwrap() > 0);
    }
    assert!(printed > cases / 5, "only {printed} mutants reached the writers");
}

#[test]
fn a_file_may_stop_anywhere() {
    for sample in SAMPLES.iter().map(|sample| sample.as_bytes()) {
        let printed: Vec<_> = (0..=sample.len()).map(|end| exercise(&sample[..end])).collect();
        assert_ne!(printed.last(), Some(&0), "{}", sample.escape_ascii());
    }
}
