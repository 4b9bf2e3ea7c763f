//! YAML in a string, and what kustomize 5.8.1 left there after a replacement set `k` to `v`.

use interlock_goyaml::{read_embedded, write_v3};

#[track_caller]
fn rewrites(text: &str, expected: &str) {
    let node = read_embedded(text).unwrap().unwrap();
    assert_eq!(write_v3(&node).unwrap().trim(), expected);
}

#[test]
fn embedded_comments() {
    rewrites(
        "# top\n\n# head\nk: v # line\n# foot\n\nm: # key\n  # inner\n  a: 1\n\n# end\n",
        "# top\n\n# head\nk: v # line\n# foot\n\nm: # key\n  # inner\n  a: 1\n\n# end",
    );
    rewrites(
        "k: v\nl:\n  # one\n  - a # two\n  # three\n  - b: c # four\n",
        "k: v\nl:\n# one\n- a # two\n# three\n- b: c # four",
    );
    rewrites("---\n# one\n\n# two\nk: v\n", "# one\n\n# two\nk: v");
    rewrites("k: v # line\n# below\n", "k: v # line\n\n# below");
    rewrites("k: v\nm: # key\n# below\n\nz: 1\n", "k: v\nm: # key\n# below\nz: 1");
}

#[test]
fn embedded_comments_in_brackets() {
    rewrites("k: v\nl: [ # lost\n]\nm: [a, # kept\n  b]\n", "k: v\nl: []\nm: [a, # kept\n  b]");
}

#[test]
fn embedded_styles() {
    rewrites(
        "k: v\nq: [\"a\", 'b', {c: 1.10}]\nb: |\n    text\nf: >-\n    a\n    b\n",
        "k: v\nq: [\"a\", 'b', {c: 1.10}]\nb: |\n  text\nf: >-\n  a b",
    );
    rewrites(
        "k: v\nlong: word word word word word word word word word word word word word word word word word end\n",
        "k: v\nlong: word word word word word word word word word word word word word word word word word end",
    );
}

#[test]
fn embedded_anchors_and_tags() {
    rewrites(
        "k: v\na: &x {b: !!str 1}\nc:\n  <<: *x\nr: !Ref y\n",
        "k: v\na: &x {b: !!str 1}\nc:\n  !!merge <<: *x\nr: !Ref y",
    );
}
