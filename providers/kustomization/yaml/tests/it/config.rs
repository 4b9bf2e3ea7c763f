//! Kustomization files, and the JSON that `sigs.k8s.io/yaml` 1.5.0 made of them.

use interlock_goyaml::{is_non_string, read_v2, read_v2_strict};

use crate::json;

#[track_caller]
fn reads(text: &str, expected: &str) {
    assert_eq!(json(&read_v2(text.as_bytes()).unwrap()).unwrap(), expected);
}

#[track_caller]
fn refuses(text: &str, reason: &str) {
    let error = read_v2(text.as_bytes()).unwrap_err();
    assert!(error.message.contains(reason), "{error}");
}

#[test]
fn yaml_11_booleans() {
    reads("[yes, No, on, OFF, y, \"y\", tRue]", "[true,false,true,false,true,\"y\",\"tRue\"]");
    reads("on: 1", "{\"true\":1}");
}

#[test]
fn numbers_and_times() {
    reads(
        "[0644, 0x1F, 1_000, 1.0, 1e3, 1.10, 1:30, 2001-01-01]",
        "[420,31,1000,1,1000,1.1,\"1:30\",\"2001-01-01\"]",
    );
    refuses(".inf", "JSON has no infinity or NaN");
}

#[test]
fn keys_become_strings() {
    reads("{2: a, 1.50: b, b: 1, b: 2}", "{\"1.5\":\"b\",\"2\":\"a\",\"b\":2}");
    refuses("~: 1", "a key cannot be null");
    refuses("[a]: 1", "invalid map key: a list or map cannot be a key");
}

#[test]
fn a_merge_overrides_keys_above_it() {
    reads("{a: 0, <<: {a: 1, b: 1}, b: 2}", "{\"a\":1,\"b\":2}");
}

#[test]
fn only_the_first_document_is_read() {
    reads("a: 1\n---\nb: 2\n", "{\"a\":1}");
    reads("", "null");
    reads("# nothing\n", "null");
}

#[test]
fn a_strict_read_refuses_a_repeated_key() {
    let error = read_v2_strict(b"a: 1\nb: 2\na: 3\n").unwrap_err();
    assert_eq!(error.to_string(), "line 3: mapping key \"a\" already defined; remove one");
}

#[test]
fn text_that_kyaml_takes_for_another_type() {
    for text in ["yes", "1", "1.5", "0x1F", "null", "~", "a: b", "[a]", "# c", "1 "] {
        assert!(is_non_string(text), "{text:?}");
    }
    for text in ["", "a", "2001-01-01", "1:30", "\"1\"", "1\n", "*a", "500m"] {
        assert!(!is_non_string(text), "{text:?}");
    }
}
