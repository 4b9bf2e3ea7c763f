//! Finds a provider's licence files.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use interlock_test::cargo;

use super::archive::Entry;
use crate::Provider;

/// Those beside the provider's `Cargo.toml`, or else those at the top of the workspace.
pub fn of(provider: &Provider) -> Result<Vec<Entry>> {
    let own = in_folder(&provider.package.folder)?;
    if own.is_empty() { in_folder(&cargo::project()?.root) } else { Ok(own) }
}

fn in_folder(folder: &Path) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let entry = entry?;
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_licence(&name) && path.is_file() {
            let bytes =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            found.push(Entry { name, bytes, mode: 0o644 });
        }
    }
    Ok(found)
}

fn is_licence(name: &str) -> bool {
    let name = name.to_uppercase();
    let stem = name.strip_suffix(".MD").or(name.strip_suffix(".TXT")).unwrap_or(&name);
    let first_word = stem.split('-').next().unwrap_or(stem);
    ["LICENSE", "LICENCE", "COPYING"].contains(&first_word)
}

#[cfg(test)]
mod tests {
    use super::is_licence;

    #[test]
    fn licences_are_known_by_their_usual_names() {
        for name in ["LICENSE", "licence.md", "LICENSE-APACHE-2.0", "LICENSE-MIT.txt", "COPYING"] {
            assert!(is_licence(name), "{name}");
        }
        for name in ["license.rs", "LICENSE.bak", "licenses", "README.md"] {
            assert!(!is_licence(name), "{name}");
        }
    }
}
