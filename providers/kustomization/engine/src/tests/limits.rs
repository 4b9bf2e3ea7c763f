//! Small input that would multiply itself is refused.

use super::{CONF, Memory};
use crate::base::limits::Budget;
use crate::{MAX_COPIED_BYTES, MAX_KUSTOMIZATIONS, MAX_NESTED_BASES, MAX_OBJECTS};

/// `levels` kustomizations, each of which includes the next `times` times.
fn chain(levels: usize, times: usize) -> Memory {
    let files = Memory::default();
    for level in 1..levels {
        let bases = format!("../{}, ", level + 1).repeat(times);
        files.write(&format!("/{level}/"), format!("resources: [{bases}]"));
    }
    files.write(&format!("/{levels}/"), "resources: []");
    files
}

fn patched(operations: &str) -> String {
    Memory::with(&[
        ("/app/", "{resources: [conf.yaml], patches: [{path: patch, target: {name: conf}}]}"),
        ("/app/conf.yaml", CONF),
        ("/app/patch", operations),
    ])
    .refusal("/app")
}

#[test]
fn nested_bases() {
    assert_eq!(chain(MAX_NESTED_BASES, 1).build("/1").unwrap(), "");
    assert!(chain(MAX_NESTED_BASES + 1, 1).refusal("/1").contains("nested more than 64 deep"));
}

#[test]
fn bases_that_multiply() {
    assert!(chain(6, 100).refusal("/1").contains("more than 50000 kustomizations"));
}

#[test]
fn a_patch_that_doubles_its_object() {
    let seed = format!("- {{op: add, path: /l, value: [{}]}}\n", "x".repeat(1 << 20));
    let error = patched(&(seed + &"- {op: copy, from: /l, path: /l/-}\n".repeat(60)));
    assert!(error.contains("copies more than 256 MiB"), "{error}");
}

#[test]
fn a_patch_that_deepens_its_object() {
    let deepen = "- {op: add, path: /new, value: {}}\n- {op: move, from: /data, path: /new/a}\n\
                  - {op: move, from: /new, path: /data}\n";
    let error = patched(&deepen.repeat(1000));
    assert!(error.contains("more than 256 levels deep"), "{error}");
}

#[test]
fn each_budget_ends_exactly_at_its_limit() {
    let budget = Budget::default();
    assert!((0..MAX_KUSTOMIZATIONS).all(|_| budget.kustomization().is_ok()));
    assert!(budget.objects(MAX_OBJECTS).is_ok() && budget.text(MAX_COPIED_BYTES).is_ok());
    assert!(budget.kustomization().is_err() && budget.objects(1).is_err());
    assert!(budget.text(1).is_err() && budget.text(usize::MAX).is_err());
}
