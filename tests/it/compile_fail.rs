//! The programs in `tests/compile_fail` must be refused, each `//~ phrase` by an error on its line.
//! A program whose phrases follow `//~ only:` must get those errors and no others.
//! Matching phrases rather than whole outputs keeps this true across compiler versions.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;
use serde_json::Value;

const LIBRARIES: [&str; 3] = ["interlock", "interlock_http", "serde_json"];

fn messages(output: &[u8]) -> Vec<Value> {
    output
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

/// The flags that let `rustc` use the libraries of this test build.
fn library_flags() -> Result<Vec<String>> {
    let build = ["build", "--workspace", "--bins", "--tests", "--message-format=json"];
    let artifacts = messages(&cargo::command().args(build).output()?.stdout);
    let mut flags = Vec::new();
    for name in LIBRARIES {
        let is_library = |a: &&Value| a["target"]["name"] == name && a["profile"]["test"] == false;
        let artifact =
            artifacts.iter().rfind(is_library).with_context(|| format!("{name} was not built"))?;
        let file = artifact["filenames"][0].as_str().context("no file")?;
        let folder = Path::new(file).parent().context("no folder")?;
        let folder = if folder.ends_with("deps") { folder.to_owned() } else { folder.join("deps") };
        flags.extend([
            format!("--extern={name}={file}"),
            format!("-Ldependency={}", folder.display()),
        ]);
    }
    Ok(flags)
}

#[test]
fn crashes_and_mistakes_do_not_compile() -> Result<()> {
    let (flags, scratch) = (library_flags()?, tempfile::tempdir()?);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/compile_fail"))? {
        let path = entry?.path();
        let output = Command::new("rustc")
            .args(["--edition=2024", "--emit=metadata", "--error-format=json", "--out-dir"])
            .args([scratch.path(), &path])
            .args(&flags)
            .output()?;
        let errors = messages(&output.stderr);
        let rendered = |error: &Value| error["rendered"].as_str().unwrap_or_default().to_owned();
        let source = fs::read_to_string(&path)?;
        ensure!(
            source.contains("//~") && !output.status.success(),
            "{} proves nothing",
            path.display()
        );

        for (line, text) in (1..).zip(source.lines()) {
            let Some((_, phrase)) = text.split_once("//~ ") else { continue };
            let phrase = match phrase.strip_prefix("only: ") {
                Some(phrase) => {
                    let located = errors.iter().filter(|error| error["spans"][0].is_object());
                    let expected = source.matches("//~ only: ").count();
                    let all: String = errors.iter().map(rendered).collect();
                    ensure!(located.count() == expected, "expected {expected} errors:\n{all}");
                    phrase
                }
                None => phrase,
            };
            // The rendering quotes the line, so the phrase must also appear outside the comment.
            let found = errors.iter().map(rendered).any(|error| {
                error.contains(&format!(".rs:{line}:")) && error.replace(text, "").contains(phrase)
            });
            let all: String = errors.iter().map(rendered).collect();
            ensure!(found, "{}:{line} lacks {phrase:?}:\n{all}", path.display());
        }
    }
    Ok(())
}
