use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::ledger::{Block, Meta, Request, Wanted};

/// Written by agrrh/ipam v0.1.4.
const RELEASED: &str = include_str!("../../tests/fixtures/upstream/released/default.ipam.json");
const NESTED: &str = include_str!("../../tests/fixtures/upstream/nested/network.ipam.json");

fn rendered(document: &Document) -> String {
    let mut out = Vec::new();
    render::document(document, &mut out);
    String::from_utf8(out).unwrap()
}

fn rewritten(text: &str) -> String {
    rendered(&parse::document(text.as_bytes()).unwrap())
}

fn create(wanted: Wanted, meta: Meta) -> Change {
    Change::Create(Request { wanted, meta, adopt: false })
}

#[test]
fn upstream_files_are_rewritten_byte_for_byte() {
    for file in [RELEASED, NESTED] {
        assert_eq!(rewritten(file), file);
        assert_eq!(rewritten(&format!("\u{feff}\r\n{}\r\n", file.replace('\n', "\r\n"))), file);
    }
    assert_eq!(rewritten(" \n"), "{\n  \"root\": {}\n}");
}

#[test]
fn the_same_changes_give_upstreams_bytes() {
    let pool = "192.168.0.0/24".parse().unwrap();
    let take = |size| create(Wanted::BestFit { pool, size, disallowed: vec![] }, Meta::default());
    let first = Block {
        cidr: "192.168.0.0/25".parse().unwrap(),
        parent: Some(pool),
        meta: Meta::default(),
    };
    let mut document = Document::default();
    let start = [create(Wanted::Pool(pool), Meta::default()), take(25), take(26), take(28)];
    for change in start.into_iter().chain([Change::Release(first), take(26)]) {
        document.ledger.apply(change, &mut HashSet::new()).unwrap();
        // Fills the cache of encoded records, which each change must then invalidate.
        rendered(&document);
    }
    assert_eq!(rendered(&document), RELEASED);
}

#[test]
fn what_we_do_not_know_is_kept() {
    let text = r#"{"z": {"x": {"Cidr": "?"}}, "a": null, "root": {"any key": {
        "cidr": "10.0.0.0/8", "IPS": null, "Owner": [1e400], "Meta": {"Name": "n", "Tag": {}}}}}"#;
    let text = rewritten(text);
    assert!(text.contains(r#""Owner": [1e400]"#), "{text}");
    let store: Value = serde_json::from_str(&text.replace("1e400", "1")).unwrap();
    assert_eq!((&store["z"], store.get("a")), (&json!({"x": {"Cidr": "?"}}), Some(&Value::Null)));
    assert_eq!(store["root"]["10.0.0.0/8"]["Meta"], json!({"Name": "n", "Tag": {}}));
}

#[test]
fn damage_is_named_with_its_place() {
    let swap = |from, to| RELEASED.replacen(from, to, 1);
    let cases = [
        (RELEASED[..200].to_owned(), "at line 9"),
        (swap("\"Namespace\"", "\"CIDR\""), "duplicate key \"CIDR\" at line 6"),
        (swap("/25\": true", "/26\": true"), "duplicate key \"192.168.0.0/26\" at line 9"),
        (swap("/25\": true", "/25\": false"), "192.168.0.0/26 and 192.168.0.0/25 overlap"),
        (swap("\"Cidr\": \"192.168.0.0/26", "\"Cidr\": \"x"), "\"x\" is not a CIDR at line 22"),
        (swap("\"Cidr\": \"192.168.0.0/26", "\"Cidr\": \"10.0.0.0/26"), "is not inside its parent"),
        (r#"{"version": 4}"#.to_owned(), "\"version\" is not a namespace"),
        (r#"{"dependencies": {"a": "1"}}"#.to_owned(), "\"dependencies\" is not a namespace"),
        ("[".repeat(100_000), "expected an object of namespaces"),
    ];
    for (text, expected) in cases {
        let error = parse::document(text.as_bytes()).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_text_survives_in_meta(name: String, description in "(?s).*") {
        let cidr = "10.0.0.0/8".parse().unwrap();
        let mut document = Document::default();
        let meta = Meta { claim: "c".to_owned(), owner: "o".to_owned(), name, description };
        document.ledger.apply(create(Wanted::Pool(cidr), meta.clone()), &mut HashSet::new()).unwrap();
        let reread = parse::document(rendered(&document).as_bytes()).unwrap();
        prop_assert_eq!(&reread.ledger.block(cidr).unwrap().meta, &meta);
    }

    #[test]
    fn a_corrupted_file_is_refused_or_rewritten_stably(at in 0..NESTED.len(), byte in "[0-9\"{}/.:, ]") {
        let mut text = NESTED.to_owned();
        text.replace_range(at..=at, &byte);
        if let Ok(document) = parse::document(text.as_bytes()) {
            let once = rendered(&document);
            prop_assert_eq!(rewritten(&once), once);
        }
    }
}
