//! The files of a new provider, in the workspace or outside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::TEMPLATE;
use super::name::Name;

/// Each file's text, by its relative path.
pub type Files = BTreeMap<PathBuf, String>;

/// The files for `providers/`, `examples/` and `docs/`, from the top of the workspace.
pub fn inside(root: &Path, name: &Name) -> Result<Files> {
    let mut template = renamed(&root.join(TEMPLATE), name)?;
    // providers/ has the same one.
    template.remove(Path::new("clippy.toml"));
    let moved = template.into_iter().map(|(path, text)| {
        let at_the_top = ["docs", "examples"]
            .into_iter()
            .find_map(|top| Some((top, path.strip_prefix(top).ok()?)));
        let (top, rest) = at_the_top.unwrap_or(("providers", &path));
        let text = text.replace("= \"examples\";", &format!("= \"../../examples/{name}\";"));
        (Path::new(top).join(name.to_string()).join(rest), text)
    });
    Ok(moved.collect())
}

/// The files of a crate that takes the SDK from the repository at `url`.
pub fn outside(root: &Path, name: &Name, url: &str) -> Result<Files> {
    let mut files = renamed(&root.join(TEMPLATE), name)?;
    let manifest = name.fill(&read(&root.join("xtask/templates/outside/manifest.toml"))?);
    // A JSON string is a TOML string.
    files.insert("Cargo.toml".into(), manifest.replace("\"URL\"", &serde_json::to_string(url)?));
    for (path, source) in [
        (".cargo/config.toml", "xtask/templates/outside/config.toml"),
        // The versions that the SDK is tested with. Cargo drops what the crate does not use.
        ("Cargo.lock", "Cargo.lock"),
        ("rustfmt.toml", "rustfmt.toml"),
    ] {
        files.insert(path.into(), read(&root.join(source))?);
    }
    files.insert(".gitignore".into(), "/target\n".into());
    Ok(files)
}

fn renamed(folder: &Path, name: &Name) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        let (path, new) = (entry.path(), name.fill(&entry.file_name().to_string_lossy()));
        // Editors and file managers leave hidden files.
        if new.starts_with('.') {
            continue;
        }
        if path.is_dir() {
            let inner = renamed(&path, name)?.into_iter();
            files.extend(inner.map(|(path, text)| (Path::new(&new).join(path), text)));
        } else {
            files.insert(new.into(), name.fill(&read(&path)?));
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
