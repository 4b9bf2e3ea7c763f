//! An error names its file and line, and the kustomizations that led there.

use super::{CONF, Memory};

const CHAIN: &str = "\n  from /middle/kustomization.yaml:2\n  from /app/kustomization.yaml:3";

fn assert_blames(base: &str, file: &str, start: &str) {
    let error = Memory::with(&[
        ("/app/", "namePrefix: p-\nresources:\n- ../middle\n"),
        ("/middle/", "resources:\n- ../base\n"),
        ("/base/", &format!("resources:\n- conf.yaml\n{base}")),
        ("/base/conf.yaml", CONF),
        ("/base/file", file),
    ])
    .refusal("/app")
    .replace('\\', "/");
    assert!(error.starts_with(start) && error.ends_with(CHAIN), "{error}");
}

#[test]
fn a_fault_in_a_kustomization() {
    assert_blames("namespase: a\n", "", "/base/kustomization.yaml:3: unknown field");
    assert_blames("- absent.yaml\n", "", "/base/kustomization.yaml:3: cannot read");
    assert_blames("images:\n- name: a\n  newTag: 1.0\n", "", "/base/kustomization.yaml:5: ");
    assert_blames("replicas:\n- {name: absent}\n", "", "/base/kustomization.yaml:4: ");
}

#[test]
fn a_fault_in_a_file_that_it_names() {
    assert_blames("- file\n", "kind: A\nmetadata: {name: a}\n---\nkind: B\n", "/base/file:4: ");
    assert_blames("- file\n", "kind: A\nmetadata: {name: a}\nb: c: d\n", "/base/file:3: ");
    assert_blames("secretGenerator: [{name: s, envs: [file]}]", "A=1\nA=2\n", "/base/file:2: ");
    let patch = "- {op: add, path: /a, value: 1}\n- {op: remove, path: /absent}\n";
    assert_blames("patches: [{path: file, target: {name: conf}}]", patch, "/base/file:2: ");
}
