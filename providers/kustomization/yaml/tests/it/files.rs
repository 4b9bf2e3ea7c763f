//! Encodings, separators and the lines that errors name.

use interlock_goyaml::{read_documents, write_json, write_yaml};

use crate::build;

const CLEAN: &str = "a: |\n  é\n  b\nc: d\n";

#[test]
fn an_ordinary_file_reads_like_a_clean_one() {
    let marked = format!("\u{feff}{CLEAN}");
    let windows = marked.replace('\n', "\r\n");
    let files: [Vec<u8>; 6] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        windows.into(),
        format!("\n\n{CLEAN}\n\n").into(),
        CLEAN.trim_end().into(),
    ];
    for file in files {
        assert_eq!(build(&file).as_deref(), Ok(CLEAN), "{file:?}");
    }
}

#[test]
fn empty_documents_are_skipped_but_counted() {
    let file = "---\na: 1\n--- # c\n\n---\n# c\n---\nnull\n---\nb: 2\n---\n";
    assert_eq!(build(file).unwrap(), "a: 1\n---\nb: 2\n");
    assert_eq!(read_documents(file.as_bytes()).unwrap().pieces, 6);
    assert_eq!(build("").unwrap(), "");
}

#[test]
fn an_error_names_the_line_in_the_whole_file() {
    let files: [(&[u8], _); 4] = [
        (b"a: 1\n--- x\nb: 2\n", "line 2: invalid document separator"),
        (b"a: &x 1\n---\nb: *x\n", "line 3: unknown anchor"),
        (b"a: 1\r\n---\r\nb: 2\r\nc: \xff\r\n", "line 4: invalid UTF-8"),
        (b"a: 1\n---\n\n---\nb: 1\nb: 2\n", "line 6: mapping key \"b\" already defined"),
    ];
    for (file, expected) in files {
        let error = build(file).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn an_error_quotes_no_value() {
    for value in ["*hunter2", "!!int hunter2", "!!binary hunter2", "\"hunter2", "@hunter2"] {
        let error = build(format!("password: {value}\n")).unwrap_err();
        assert!(!error.message.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_failed_write_leaves_the_output_as_it_was() {
    let node = read_documents(b"a: 1\nb: .inf\n").unwrap().nodes.remove(0);
    for write in [write_yaml, write_json] {
        let mut out = "before".to_owned();
        assert!(write(&node, &mut out).is_err());
        assert_eq!(out, "before");
    }
}

#[test]
fn only_comments_that_may_hold_a_schema_are_kept() {
    let node = read_documents(b"a: 1 # {\"type\": 1}\nb: 2 # note\n").unwrap().nodes.remove(0);
    assert_eq!(node.get("a").unwrap().comments.as_ref().unwrap().line, "# {\"type\": 1}");
    assert!(node.get("b").unwrap().comments.is_none());
}
