//! The engine's folders are layers, and none imports from one above it.

use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first.
const LAYERS: [&str; 10] = [
    "base", "nodes", "resource", "external", "load", "config", "programs", "steps", "build",
    "engine",
];
/// The crate's root, its program and these tests stand above every layer.
const ABOVE: [&str; 4] = ["lib", "main", "cli", "tests"];

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    fs::read_dir(path).unwrap().flat_map(|entry| files_in(entry.unwrap().path())).collect()
}

/// The lines of `source` that name anything but the `allowed` layers. A path through the crate's
/// root, or through `super` twice, counts too, since it hides the layer.
fn upward_imports<'a>(source: &'a str, allowed: &[&str]) -> Vec<&'a str> {
    let is_upward = |path: &str| {
        let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next();
        !allowed.contains(&first.unwrap_or_default())
    };
    let mut lines: Vec<_> = source.lines().map(str::trim).collect();
    lines.retain(|line| !line.starts_with("//"));
    lines.retain(|line| {
        line.contains("super::super") || line.split("crate::").skip(1).any(is_upward)
    });
    lines
}

#[test]
fn imports_point_down() {
    let mut layers_seen = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ABOVE.contains(&name) || name.starts_with('.') {
            continue;
        }
        let rank = LAYERS.iter().position(|layer| *layer == name);
        let rank = rank.unwrap_or_else(|| panic!("{name} is in no layer"));
        for file in files_in(path) {
            if file.extension().is_some_and(|extension| extension == "rs") {
                let source = fs::read_to_string(&file).unwrap();
                let upward = upward_imports(&source, &LAYERS[..=rank]);
                assert!(upward.is_empty(), "{} has {upward:?}", file.display());
            }
        }
        layers_seen += 1;
    }
    assert_eq!(layers_seen, LAYERS.len());
}

#[test]
fn an_upward_import_is_noticed() {
    let allowed = ["base", "nodes"];
    assert!(upward_imports("use crate::base::error;\n/// [`crate::Stop`]", &allowed).is_empty());
    for line in [
        "use crate::steps::vars::Vars;",
        "crate::nodes::tree::set(crate::config::decode(node));",
        "use crate::{Engine, base};",
        "use super::super::steps;",
    ] {
        assert_eq!(upward_imports(line, &allowed), [line]);
    }
}
