//! JSON by the rules of Go's `encoding/json`.

use interlock_goyaml::{format_float, read_json, write_json_indented};

use crate::json;

fn rewritten(text: &str) -> String {
    json(&read_json(text.as_bytes()).unwrap()).unwrap()
}

#[test]
fn keys_are_sorted_and_the_last_of_each_wins() {
    assert_eq!(rewritten(r#" {"b": 1, "a": [true, null], "b": 2} "#), r#"{"a":[true,null],"b":2}"#);
}

#[test]
fn markup_and_line_separators_are_escaped() {
    assert_eq!(rewritten(r#""<&>\u2028\/\n\u0001""#), r#""\u003c\u0026\u003e\u2028/\n\u0001""#);
}

#[test]
fn surrogates_are_paired_or_replaced() {
    assert_eq!(rewritten(r#""\ud83d\ude00\ud83d""#), "\"😀\u{fffd}\"");
}

#[test]
fn yaml_is_not_json() {
    for text in ["", "[1,]", "{a: 1}", "01", "1.", "'a'", "\"\n\"", "\"\\x41\"", "{} {}", "[,1]"] {
        let error = read_json(text.as_bytes()).unwrap_err();
        assert!(error.message.starts_with("invalid JSON"), "{text:?}: {error}");
    }
}

#[test]
fn indented_json_keeps_empty_collections_on_a_line() {
    let mut out = String::new();
    write_json_indented(&read_json(br#"{"a":[1,{}],"b":[]}"#).unwrap(), &mut out).unwrap();
    assert_eq!(out, "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}");
}

#[test]
fn floats_take_an_exponent_at_both_ends() {
    let texts = [0.0001, 0.00001, 100_000.0, 1_234_567.5].map(format_float);
    assert_eq!(texts, ["0.0001", "1e-05", "100000", "1.2345675e+06"]);
}
