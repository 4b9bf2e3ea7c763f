//! Small input that would multiply itself is refused.

use super::{CONF, Memory};
use crate::{Engine, MAX_NESTED_BASES};

const OVER_BUDGET: &str = "past its limit of 512 MiB";

#[track_caller]
fn assert_over_budget(files: &Memory, target: &str) {
    let error = files.refusal(target);
    assert!(error.contains(OVER_BUDGET), "{error}");
}

/// `count` small objects under a kustomization with `fields`.
fn many_objects(count: usize, fields: &str) -> Memory {
    let object = |n| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: p{n}}}\nspec: {{containers: [{{name: a, image: a}}]}}\n---\n"
        )
    };
    let files = Memory::with(&[("/app/", &format!("resources: [all.yaml]\n{fields}"))]);
    files.write("/app/all.yaml", (0..count).map(object).collect::<String>());
    files
}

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
    assert_over_budget(&chain(6, 100), "/1");
}

#[test]
fn a_large_object_that_is_included_many_times() {
    let files = Memory::default();
    for level in 0..12 {
        files.write(&format!("/{level}/"), format!("resources: [../{level}a, ../{level}b]"));
        for side in ["a", "b"] {
            let overlay = format!("{{resources: [../{}], namePrefix: {side}}}", level + 1);
            files.write(&format!("/{level}{side}/"), overlay);
        }
    }
    files.write("/12/", "resources: [conf.yaml]");
    files.write("/12/conf.yaml", CONF.replace("a: b", &format!("a: {}", "x".repeat(1 << 20))));
    // A cache saves the parsing, and every copy must still be paid for.
    let engine = Engine::caching().with_files(files);
    let error = super::yaml(&engine, "/0").unwrap_err().to_string();
    assert!(error.contains(OVER_BUDGET) && engine.files_parsed() == 1, "{error}");
}

#[test]
fn aliases_that_are_spread_over_files() {
    let names = Vec::from_iter((0..60).map(|n| format!("{n}.yaml")));
    let files = Memory::with(&[("/app/", &format!("resources: [{}]", names.join(", ")))]);
    let aliases = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 16), "*a, ".repeat(600));
    for name in names {
        files.write(&format!("/app/{name}"), CONF.replace("conf", &name) + &aliases);
    }
    assert_over_budget(&files, "/app");
}

#[test]
fn a_text_that_a_step_gives_to_every_object() {
    let long = "x".repeat(1 << 20);
    let source = "source: {name: p0, fieldPath: metadata.annotations.a}";
    let annotate = format!("{{kind: Pod, metadata: {{name: p0, annotations: {{a: {long}}}}}}}");
    for fields in [
        format!("namePrefix: {long}"),
        format!("namespace: {long}"),
        format!("commonAnnotations: {{a: {long}}}"),
        format!("images: [{{name: a, newName: {long}}}]"),
        format!("patches: [{{target: {{kind: Pod}}, patch: '{annotate}'}}]"),
        format!(
            "patches: [{{target: {{kind: Pod}}, patch: '- {{op: add, path: /a, value: {long}}}'}}]"
        ),
        format!(
            "patches: [{{target: {{name: p0}}, patch: '{annotate}'}}]\n\
             replacements: [{{{source}, targets: [{{select: {{kind: Pod}}, fieldPaths: [a], options: {{create: true}}}}]}}]"
        ),
    ] {
        assert_over_budget(&many_objects(600, &fields), "/app");
    }
}

#[test]
fn a_patch_that_doubles_its_object() {
    let seed = format!("- {{op: add, path: /l, value: [{}]}}\n", "x".repeat(1 << 20));
    let error = patched(&(seed + &"- {op: copy, from: /l, path: /l/-}\n".repeat(60)));
    assert!(error.contains(OVER_BUDGET), "{error}");
}

#[test]
fn a_long_list_whose_items_are_all_compared() {
    let service = |ports: usize| {
        let items =
            String::from_iter((1..=ports).map(|n| format!("{{port: {n}, protocol: TCP}}, ")));
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{ports: [{items}]}}}}"
        )
    };
    let files = Memory::with(&[("/app/", "{resources: [a.yaml], patches: [{path: patch}]}")]);
    files.write("/app/patch", service(1));
    files.write("/app/a.yaml", service(300));
    assert_eq!(files.build("/app").unwrap().matches("port:").count(), 300);
    files.write("/app/a.yaml", service(6_000));
    assert_over_budget(&files, "/app");
}

#[test]
fn a_patch_that_deepens_its_object() {
    let deepen = "- {op: add, path: /new, value: {}}\n- {op: move, from: /data, path: /new/a}\n\
                  - {op: move, from: /new, path: /data}\n";
    let error = patched(&deepen.repeat(1000));
    assert!(error.contains("more than 256 levels deep"), "{error}");
}
