//! Fields of an object, and what `kustomize build` 5.8.1 printed for them.

use interlock_goyaml::{Numbers, read_documents, through_json};

use crate::{build, yaml};

const HEAD: &str = "apiVersion: v1\nkind: K\nmetadata:\n  name: n1\n";

#[track_caller]
fn prints(fields: &str, expected: &str) {
    assert_eq!(build(format!("{HEAD}{fields}")), Ok(format!("{HEAD}{expected}")));
}

/// kustomize refuses it too, in its own words.
#[track_caller]
fn refuses(fields: &str, reason: &str) {
    let error = build(format!("{HEAD}{fields}")).unwrap_err();
    assert!(error.message.contains(reason) && error.line > 4, "{error}");
}

/// After a JSON patch that changes nothing.
#[track_caller]
fn prints_patched(fields: &str, expected: &str) {
    let mut node = read_documents(format!("{HEAD}{fields}").as_bytes()).unwrap().nodes.remove(0);
    through_json(&mut node, Numbers::Float).unwrap();
    assert_eq!(yaml(&node), Ok(format!("{HEAD}{expected}")));
}

#[test]
fn yaml_11_booleans_are_strings() {
    prints(
        "z: [yes, No, on, OFF, y, n]\n",
        "z:\n- \"yes\"\n- \"No\"\n- \"on\"\n- \"OFF\"\n- \"y\"\n- \"n\"\n",
    );
}

#[test]
fn booleans_and_nulls() {
    prints(
        "z: [True, TRUE, false, ~, Null, tRue, =, 1e400]\n",
        "z:\n- true\n- true\n- false\n- null\n- null\n- tRue\n- =\n- 1e400\n",
    );
    prints("z:\n- 1:30\n-\n- null\n", "z:\n- \"1:30\"\n- null\n- null\n");
    prints("z: {a: , b}\n", "z:\n  a: \"\"\n  b: \"\"\n");
}

#[test]
fn integers() {
    prints(
        "z: [0644, 0o644, 0x1F, 0b101, 1_000, +12, 089, -0]\n",
        "z:\n- 420\n- 420\n- 31\n- 5\n- 1000\n- 12\n- 89\n- 0\n",
    );
    prints(
        "z: [9223372036854775807, -9223372036854775808, 18446744073709551615]\n",
        "z:\n- 9223372036854775807\n- -9223372036854775808\n- 18446744073709551615\n",
    );
    prints(
        "z: [18446744073709551616, -9223372036854775809]\n",
        "z:\n- 1.8446744073709552e+19\n- -9.223372036854776e+18\n",
    );
}

#[test]
fn floats() {
    prints(
        "z: [1.0, 1e3, 1.10, -0.0, 1234567.5, .5, 1e21, 1e-7]\n",
        "z:\n- 1\n- 1000\n- 1.1\n- 0\n- 1.2345675e+06\n- 0.5\n- 1e+21\n- 1e-07\n",
    );
    refuses("z: .inf\n", "JSON has no infinity or NaN");
    refuses("z: .nan\n", "JSON has no infinity or NaN");
}

#[test]
fn timestamps() {
    prints("z: 2001-01-01\n", "z: \"2001-01-01T00:00:00Z\"\n");
    prints("z: 2001-1-1 10:00:00.50\n", "z: \"2001-01-01T10:00:00.5Z\"\n");
    prints("z: 2001-01-01T10:00:00+02:00\n", "z: \"2001-01-01T10:00:00+02:00\"\n");
    prints("z: {a: 2001-1-1 10:00:00}\n", "z:\n  a: \"2001-1-1 10:00:00\"\n");
    prints("z: 2001-02-30\n", "z: 2001-02-30\n");
}

#[test]
fn tags() {
    prints(
        "z: [!!binary aGk=, !foo bar, !!str 12, !!float 1, !!int \"3\"]\n",
        "z:\n- hi\n- bar\n- \"12\"\n- 1\n- 3\n",
    );
    refuses("z: !!int x\n", "cannot decode a !!str value as a !!int");
    refuses("z: !!binary a\n", "a !!binary value contains invalid base64 data");
}

#[test]
fn aliases() {
    prints("x: &a {b: [1]}\nz: *a\n", "x:\n  b:\n  - 1\nz:\n  b:\n  - 1\n");
    prints("z: [&a 1, &a 2, *a]\n", "z:\n- 1\n- 2\n- 2\n");
    refuses("z: *a\n", "unknown anchor referenced");
}

#[test]
fn merge_keys() {
    prints("z: {<<: {<<: {a: 1}}, b: [{<<: {<<: {c: }}}]}\n", "z:\n  a: 1\n  b:\n  - c: \"\"\n");
    prints("z: {<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 0}\n", "z:\n  a: 0\n  b: 1\n  c: 2\n");
    prints("z: {<<: {m: {a: 1}}, m: {b: 2}}\n", "z:\n  m:\n    b: 2\n");
    prints("z: {<<: {<<: {a: 1}, b: 2}}\n", "z:\n  a: 1\n  b: 2\n");
    prints("z: {\"<<\": 1, b: 2}\n", "z:\n  b: 2\n");
    refuses("z: {<<: {a: 1}, <<: {b: 2}}\n", "duplicate merge key");
    refuses("z: {<<: 1}\n", "map merge requires a map or a list of maps as the value of `<<`");
    refuses("x: &a [{b: 1}]\nz: {<<: *a}\n", "map merge cannot take an alias of a list");
}

#[test]
fn keys_are_distinct_strings() {
    prints("z: {\"1\": a, on: b}\n", "z:\n  \"1\": a\n  \"on\": b\n");
    refuses("z: {a: 1, a: 2}\n", "mapping key \"a\" already defined");
    refuses("z: {1: a}\n", "the key \"1\" is not a string");
    refuses("z: {true: a}\n", "the key \"true\" is not a string");
    refuses("null: a\n", "the key \"null\" is not a string");
    refuses("z: {{name}}\n", "invalid map key: a list or map cannot be a key");
}

#[test]
fn key_order() {
    prints(
        "z: {a10: 0, a2: 0, B: 0, _x: 0, a02: 0, a-: 0}\n",
        "z:\n  _x: 0\n  B: 0\n  a-: 0\n  a2: 0\n  a02: 0\n  a10: 0\n",
    );
    prints("z: {٣: 0, \"8\": 0, é: 0}\n", "z:\n  \"8\": 0\n  ٣: 0\n  é: 0\n");
}

#[test]
fn long_and_multiline_keys() {
    prints(
        "z:\n  kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk: 1\n",
        "z:\n  ? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk\n  : 1\n",
    );
    prints("z: {\"a\\nb\": 1}\n", "z:\n  ? |-\n    a\n    b\n  : 1\n");
}

#[test]
fn quoted_scalars() {
    prints("z: 'it''s\n  a\n\n  b'\n", "z: |-\n  it's a\n  b\n");
    prints("z: \"\\x41\\u00e9\\t\\\n  b\"\n", "z: \"Aé\\tb\"\n");
    refuses("z: \"\\/\"\n", "found unknown escape character");
    refuses("z: \"open\n", "a quoted string is never closed");
}

#[test]
fn literal_blocks() {
    prints("z: |\n  a\n   b\n\n", "z: |\n  a\n   b\n");
    prints("z: |-\n  a\n  b\n", "z: |-\n  a\n  b\n");
    prints("z: |+\n  a\n\n", "z: |+\n  a\n\n");
    prints("z: |2\n   a\n  b\n", "z: |2\n   a\n  b\n");
    prints("z: |\n  a \n  b\n", "z: \"a \\nb\\n\"\n");
    refuses("z: |2\n  \ta\n", "multi-line text that starts with a tab cannot be written");
}

#[test]
fn a_block_at_the_end_gets_no_newline() {
    prints("z: |\n  a\n  b", "z: |-\n  a\n  b\n");
    prints("z: >\n  a\n  b", "z: a b\n");
    prints("z: |+\n  a", "z: a\n");
    prints("z: |\n  a\n  ", "z: |\n  a\n");
    prints("z: |", "z: \"\"\n");
}

#[test]
fn a_closing_comment_lengthens_a_kept_block() {
    prints("z: |+\n  a\n\n# c\n", "z: |+\n  a\n\n\n");
    prints("z: |+\n  a\n# c\n", "z: |\n  a\n");
    prints("z: |+\n  a\n\n# c\nzz: 1\n", "z: |+\n  a\n\nzz: 1\n");
}

#[test]
fn folded_blocks_change() {
    prints("z: >\n  a\n  b\n\n  c\n", "z: |\n  a b\n  c\n");
    prints("z: >-\n  x\n    y\n", "z: |-\n  x\n\n    y\n");
    prints("z: >+\n  x\n\n", "z: |+\n  x\n\n\n");
    prints("z: >2-\n   x\n  a\n\n  b\n", "z: |2-\n   x\n  a b\n");
    prints("z: >-\n  😀\n    y\n", "z: \"\\U0001F600\\n  y\"\n");
}

#[test]
fn long_scalars_fold() {
    prints(
        "z: word word word word word word word word word word word word word word word word word end\n",
        "z: word word word word word word word word word word word word word word word word\n  word end\n",
    );
    prints(
        "z: \"#word word word word word word word word word word word word word word word word word end\"\n",
        "z: '#word word word word word word word word word word word word word word word word\n  word end'\n",
    );
    prints(
        "z: \"\\tword word word word word word word word word word word word word word word word word  end\"\n",
        "z: \"\\tword word word word word word word word word word word word word word word word\n  word  end\"\n",
    );
}

#[test]
fn unusual_characters() {
    prints("z: 😀 é\n", "z: \"\\U0001F600 é\"\n");
    prints("z: \"a\\Nb\"\n", "z: a b\n");
    prints("z: \"\\e\\0\\_\"\n", "z: \"\\e\\0\u{a0}\"\n");
    refuses("z: \"\\x7f\"\n", "control characters are not allowed in a string");
    refuses("z: \"\\x80\"\n", "control characters are not allowed in a string");
    refuses("z: \u{1}\n", "control characters are not allowed");
}

#[test]
fn strings_that_need_quotes() {
    prints(
        "z: [\"\", \"1\", \"null\", \"a: b\", \"a #b\", \" a\", \"- a\", \"*a\", \"---\", \"2001-01-01\"]\n",
        "z:\n- \"\"\n- \"1\"\n- \"null\"\n- 'a: b'\n- 'a #b'\n- ' a'\n- '- a'\n- '*a'\n- '---'\n- \"2001-01-01\"\n",
    );
}

#[test]
fn layout() {
    prints(
        "# a\nz: # b\n    - - 1 # c\n      - {}\n    - a: []\n      b:\n         c: d\n           e\n",
        "z:\n- - 1\n  - {}\n- a: []\n  b:\n    c: d e\n",
    );
    prints("z:\n  ? a\n  : b\n", "z:\n  a: b\n");
    refuses("z:\n\ta: 1\n", "found a tab where a space is expected");
    refuses("z: a: b\n", "mapping values are not allowed in this context");
    refuses("z: [a\n", "did not find expected ',' or ']' for the bracket on line 5");
    refuses("z:\n  a: 1\n b: 2\n", "did not find expected key");
}

#[test]
fn text_after_the_end_marker_is_dropped() {
    prints("z: 1\n...\nzz: 2\n", "z: 1\n");
    prints("z: 1\n...\n&a zz: 2\n", "z: 1\n");
}

#[test]
fn a_json_patch_rounds_numbers() {
    prints_patched(
        "z: [9007199254740993, 1000000, 1.0, 0x10, 1e21]\n",
        "z:\n- 9007199254740992\n- 1000000\n- 1\n- 16\n- 1e+21\n",
    );
}

#[test]
fn a_json_patch_keeps_strings() {
    prints_patched(
        "z: [\"1\", yes, 2001-01-01, \"\", ~]\n",
        "z:\n- \"1\"\n- \"yes\"\n- \"2001-01-01T00:00:00Z\"\n- \"\"\n- null\n",
    );
    prints_patched("z: >-\n  x\n    y\n", "z: |-\n  x\n\n    y\n");
}
