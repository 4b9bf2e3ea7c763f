//! Input at a limit is read, and input past it is refused.

use std::fmt::Debug;
use std::thread;

use interlock_goyaml::{
    BUDGET_BYTES, Budget, MAX_DEPTH, MAX_INPUT, MAX_MEMBERS, Node, Numbers, Result, Tag,
    read_documents, read_embedded, read_json, read_v2, through_json, write_v3,
};

use crate::fuzz::exercise;
use crate::{build, json, yaml};

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, reason: &str) {
    let error = result.unwrap_err();
    assert!(error.message.contains(reason), "{error}");
}

/// Runs on as much stack as a worker thread has.
fn on_small_stack(test: fn()) {
    thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

/// Each way to nest that many levels.
fn nested(depth: usize) -> [String; 7] {
    let wrap = |open: &str, inner: &str, close: &str, count| {
        format!("{}{inner}{}", open.repeat(count), close.repeat(count))
    };
    [
        wrap("[", "1", "]", depth),
        wrap("{\"a\":", "1", "}", depth),
        wrap("{<<: ", "{a: 1}", "}", depth - 1),
        wrap("{<<: {<<: {b: 1}}, a: ", "1", "}", depth - 2),
        wrap("- ", ">\n", "", depth) + &wrap(" ", "a\n", "", 2 * depth),
        (0..depth).map(|level| format!("{}a: &a\n", " ".repeat(level))).collect(),
        format!("- &a {}\n- [*a]\n", wrap("[", "1", "]", depth - 2)),
    ]
}

#[test]
fn the_deepest_tree_fits_a_small_stack() {
    on_small_stack(|| {
        for text in nested(MAX_DEPTH) {
            build(&text).unwrap();
            assert!(exercise(text.as_bytes()) >= 4);
        }
    });
}

#[test]
fn one_level_more_is_refused() {
    on_small_stack(|| {
        let endless = ["[", "{a: ", "[a: ", "- ", "? "].map(|open| open.repeat(100_000));
        for text in nested(MAX_DEPTH + 1).into_iter().chain(endless) {
            assert_refused(read_documents(text.as_bytes()), "nest more than");
            assert_refused(read_v2(text.as_bytes()), "nest more than");
            assert_refused(read_embedded(&text), "nest more than");
        }
        assert_refused(read_json("[".repeat(MAX_DEPTH + 1).as_bytes()), "nest more than");
    });
}

#[test]
fn writers_refuse_a_tree_that_was_made_too_deep() {
    let mut node = (0..=MAX_DEPTH).fold(Node::null(), |inner, _| Node::seq(vec![inner]));
    for write in [yaml, json, write_v3] {
        assert_refused(write(&node), "nest more than");
    }
    assert_refused(through_json(&mut node, Numbers::Float), "nest more than");
}

#[test]
fn too_large_an_input_is_refused_unread() {
    let bytes = vec![0; MAX_INPUT + 1];
    assert_refused(read_documents(&bytes), "larger than 256 MiB");
    assert_refused(read_v2(&bytes), "larger than 256 MiB");
    assert_refused(read_json(&bytes), "larger than 256 MiB");
    assert_refused(read_embedded(str::from_utf8(&bytes).unwrap()), "larger than 256 MiB");
}

#[test]
fn one_member_too_many_is_refused() {
    let list = |count: usize| format!("[{}1]", "1,".repeat(count - 1));
    let longest = list(MAX_MEMBERS);
    assert_eq!(read_v2(longest.as_bytes()).unwrap().items().len(), MAX_MEMBERS);
    assert_eq!(read_json(longest.as_bytes()).unwrap().items().len(), MAX_MEMBERS);
    let map = format!("{{{}\"a\": 1}}", "\"a\": 1,".repeat(MAX_MEMBERS));
    for text in [list(MAX_MEMBERS + 1), map] {
        assert_refused(read_documents(text.as_bytes()), "more than 1000000 members");
        assert_refused(read_json(text.as_bytes()), "more than 1000000 members");
    }
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |n: u32| format!("- &a{} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
    let text = format!("- &a0 lol\n{}", (0..30).map(level).collect::<String>());
    assert_refused(read_documents(text.as_bytes()), "excessive aliasing");
    assert_refused(read_v2(text.as_bytes()), "excessive aliasing");
}

#[test]
fn the_documents_of_a_file_share_one_allowance() {
    let document = format!("a: &a {}\nb: [{}]\n---\n", "x".repeat(1 << 16), "*a, ".repeat(600));
    assert_eq!(read_documents(document.as_bytes()).unwrap().nodes.len(), 1);
    assert_refused(read_documents(document.repeat(2).as_bytes()), "excessive aliasing");
}

#[test]
fn an_anchor_cannot_hold_its_own_alias() {
    assert_refused(read_documents(b"a: &a [*a]\n"), "unknown anchor");
}

#[test]
fn a_long_tag_prefix_is_refused() {
    let text = |length| format!("%TAG !e! {}\n---\n!e!a b\n", "x".repeat(length));
    assert_eq!(read_v2(text(1024).as_bytes()).unwrap().text(), "b");
    assert_refused(read_v2(text(1025).as_bytes()), "over 1024 bytes");
}

#[test]
fn every_reader_pays_for_text_and_nodes_and_a_budget_ends_exactly() {
    let text = r#"{"a": [1, 2]}"#;
    let readers: [fn(&Budget, &str) -> Result<()>; 4] = [
        |budget, text| budget.read_documents(text.as_bytes()).map(drop),
        |budget, text| budget.read_v2(text.as_bytes()).map(drop),
        |budget, text| budget.read_json(text.as_bytes()).map(drop),
        |budget, text| budget.read_embedded(text).map(drop),
    ];
    for read in readers {
        let budget = Budget::default();
        read(&budget, text).unwrap();
        let cost = BUDGET_BYTES - budget.left();
        assert!(cost >= text.len() + 4 * 64, "{cost}");
        budget.spend(budget.left() - 2 * cost + 1).unwrap();
        read(&budget, text).unwrap();
        assert_refused(read(&budget, text), "past its limit of 512 MiB");
        assert_eq!(budget.left(), 0);
    }
}

#[test]
fn indentation_cannot_multiply_a_text_past_the_limit_on_output() {
    let lines = Node::scalar("a\n".repeat(1 << 20), Tag::Str);
    let deep = (0..200).fold(lines, |inner, _| Node::seq(vec![inner]));
    for write in [yaml, write_v3] {
        assert_refused(write(&deep), "output is larger than 256 MiB");
    }
}
