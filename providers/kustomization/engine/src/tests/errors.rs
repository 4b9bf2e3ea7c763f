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
fn no_error_quotes_a_value() {
    let secret = |fields: &str| format!("secretGenerator: [{{name: s, {fields}}}]");
    let object = |data: &str| format!("kind: Secret\nmetadata: {{name: s}}\nstringData: {data}\n");
    let from_file = "resources: [file]".to_owned();
    let patch = "{resources: [conf.yaml], patches: [{path: file, target: {name: conf}}]}";
    let cases = [
        (secret("files: [a=conf.yaml, PASSWORD=hunter2]"), "".into(), "files[1]: cannot read"),
        (secret("files: [hunter2]"), "".into(), "files[0]: cannot read"),
        (secret("files: [hunter2==]"), "".into(), "invalid file source at files[0]"),
        (secret("files: [A=hunter2=b]"), "".into(), "invalid file source at files[0]"),
        (secret("envs: [PASSWORD=hunter2]"), "".into(), "path is not shown"),
        (secret("envs: [file]"), "A=1\nhunter2\nhunter2=\n".into(), "/app/file:3: "),
        (secret("envs: [file]"), format!("A=1\nB={}", "hunter2".repeat(10_000)), "/app/file:2: "),
        (secret("literals: [hunter2]"), "".into(), "literals[0]"),
        (secret("literals: [hunter2=, hunter2==]"), "".into(), "literals[1]: "),
        (secret("literals: [{A: hunter2}]"), "".into(), "expected a string"),
        (secret("literals: A=hunter2"), "".into(), "expected a list"),
        (secret("type: a,hunter2"), "".into(), "unknown field"),
        (secret("A=hunter2: b"), "".into(), "unknown field"),
        ("configMapGenerator: [{name: c, files: [A=hunter2]}]".into(), "".into(), "files[0]"),
        ("resources: [\"kind: Secret\\nhunter2\"]".into(), "".into(), "path is not shown"),
        ("resources: ['git://me:hunter2@host/a']".into(), "".into(), "git://***@host/a"),
        ("components: ['a: hunter2']".into(), "".into(), "path is not shown"),
        ("generators: ['{a: [hunter2}']".into(), "".into(), "path is not shown"),
        ("patches: [{path: 'a: hunter2'}]".into(), "".into(), "path is not shown"),
        ("patchesStrategicMerge: ['{a: [hunter2}']".into(), "".into(), "path is not shown"),
        (from_file.clone(), object("{a: *hunter2}"), "/app/file:3: "),
        (from_file.clone(), object("{a: !hunter2!x y}"), "/app/file:3: "),
        (from_file.clone(), object("{a: !!int hunter2}"), "/app/file:3: "),
        (from_file.clone(), object("{a: \"\\hunter2\"}"), "/app/file:3: "),
        (from_file.clone(), object("{a: {{hunter2}}}"), "/app/file:3: "),
        (from_file.clone(), object("{a: x,hunter2,hunter2}"), "/app/file:3: "),
        (from_file, object("{a: x,2718281}"), "/app/file:3: "),
        (patch.into(), "data: {a: @hunter2}".into(), "/app/file:1: "),
        (patch.into(), "- {op: test, path: /data/a, value: hunter2}".into(), "/app/file:1: "),
    ];
    for (kustomization, file, phrase) in cases {
        let files = [("/app/", &*kustomization), ("/app/file", &file), ("/app/conf.yaml", CONF)];
        let error = Memory::with(&files).refusal("/app").replace('\\', "/");
        assert!(error.contains(phrase), "{kustomization}: {error}");
        assert!(!error.contains("unter2") && !error.contains("2718281"), "{error}");
    }
}

#[test]
fn a_fault_in_a_file_that_it_names() {
    assert_blames("- file\n", "kind: A\nmetadata: {name: a}\n---\nkind: B\n", "/base/file:4: ");
    assert_blames("- file\n", "kind: A\nmetadata: {name: a}\nb: c: d\n", "/base/file:3: ");
    assert_blames("secretGenerator: [{name: s, envs: [file]}]", "A=1\nA=2\n", "/base/file:2: ");
    let patch = "- {op: add, path: /a, value: 1}\n- {op: remove, path: /absent}\n";
    assert_blames("patches: [{path: file, target: {name: conf}}]", patch, "/base/file:2: ");
}
