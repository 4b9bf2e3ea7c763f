//! One engine, many builds.

use std::sync::Barrier;
use std::thread;

use super::{CONF, Memory, yaml};
use crate::Engine;

const THREADS: usize = 12;

fn at_once(work: impl Fn(usize) + Sync) {
    let (start, work) = (&Barrier::new(THREADS), &work);
    thread::scope(|scope| {
        for number in 0..THREADS {
            scope.spawn(move || {
                start.wait();
                work(number);
            });
        }
    });
}

#[test]
fn a_shared_base_is_parsed_once_and_an_edit_is_noticed() {
    let files = Memory::with(&[("/base/", "resources: [conf.yaml]"), ("/base/conf.yaml", CONF)]);
    let engine = Engine::caching().with_files(files.clone());
    at_once(|n| {
        files.write(&format!("/{n}/"), format!("{{resources: [../base], namePrefix: p{n}-}}"));
        let built = yaml(&engine, &format!("/{n}")).unwrap();
        assert!(built.contains("a: b\n") && built.contains(&format!("name: p{n}-conf\n")));
    });
    assert_eq!(engine.files_parsed(), 1);
    files.write("/base/conf.yaml", CONF.replace("a: b", "a: c"));
    assert!(yaml(&engine, "/0").unwrap().contains("a: c\n"));
    assert_eq!(engine.files_parsed(), 2);
}

#[test]
fn each_build_keeps_to_its_own_schema() {
    let files = Memory::default();
    let widget = |l| format!("{{apiVersion: x/v1, kind: W, metadata: {{name: w}}, l: [{l}]}}");
    let schema = |key| {
        let list = serde_json::json!({
            "type": "array",
            "items": {"type": "object"},
            "x-kubernetes-patch-merge-key": key,
            "x-kubernetes-patch-strategy": "merge",
        });
        let kinds = serde_json::json!([{"group": "x", "version": "v1", "kind": "W"}]);
        serde_json::json!({"definitions": {"W": {
            "properties": {"l": list},
            "x-kubernetes-group-version-kind": kinds,
        }}})
    };
    let cases = [
        (Some("a"), "l:\n- a: 1\n  b: 2\n  c: 1\n- a: 2\n  b: 2\n  c: 2\nmetadata"),
        (Some("b"), "l:\n- a: 1\n  b: 2\n  c: 2\n- a: 1\n  b: 1\n  c: 1\nmetadata"),
        (None, "l:\n- a: 1\n  b: 2\nmetadata"),
    ];
    for (n, (key, _)) in cases.iter().enumerate() {
        let openapi = if key.is_some() { "openapi: {path: schema.json}" } else { "" };
        files.write(&format!("/{n}/"), format!("resources: [w]\npatches: [path: p]\n{openapi}"));
        files.write(&format!("/{n}/w"), widget("{a: 1, b: 1, c: 1}, {a: 2, b: 2, c: 2}"));
        files.write(&format!("/{n}/p"), widget("{a: 1, b: 2}"));
        files.write(&format!("/{n}/schema.json"), schema(*key).to_string());
    }
    let engine = Engine::caching().with_files(files);
    at_once(|thread| {
        for n in (thread..thread + 30).map(|turn| turn % cases.len()) {
            let built = yaml(&engine, &format!("/{n}")).unwrap();
            assert!(built.contains(cases[n].1), "schema {n}:\n{built}");
        }
    });
}
