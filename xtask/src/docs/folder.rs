//! Keeps the generated pages of one folder in step, and leaves hand-written ones alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::page::{MARKER, Pages};

pub fn write(folder: &Path, pages: &Pages) -> Result<()> {
    for name in stale(folder, pages)? {
        let path = folder.join(&name);
        match pages.get(&name) {
            Some(text) => fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text)),
            None => fs::remove_file(&path),
        }
        .with_context(|| path.display().to_string())?;
    }
    Ok(())
}

pub fn check(folder: &Path, pages: &Pages) -> Result<()> {
    let stale = stale(folder, pages)?;
    ensure!(
        stale.is_empty(),
        "{stale:?} in {} are stale: run `cargo xtask docs`",
        folder.display()
    );
    Ok(())
}

/// Pages that are missing, differ, or describe a type that is gone.
fn stale(folder: &Path, pages: &Pages) -> Result<Vec<PathBuf>> {
    let mut stale: Vec<_> = pages
        .iter()
        .filter(|(name, text)| {
            !fs::read_to_string(folder.join(name)).is_ok_and(|old| old == **text)
        })
        .map(|(name, _)| name.clone())
        .collect();
    for path in generated(folder)? {
        let name = path.strip_prefix(folder)?;
        if !pages.contains_key(name) {
            stale.push(name.to_owned());
        }
    }
    Ok(stale)
}

fn generated(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            found.extend(generated(&entry?.path())?);
        }
    } else if fs::read_to_string(path).is_ok_and(|text| text.contains(MARKER)) {
        found.push(path.to_owned());
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_edited_and_leftover_pages_are_stale() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        let pages = Pages::from([("resources/a.md".into(), format!("{MARKER}\na"))]);
        fs::write(folder.join("guide.md"), "hand-written")?;

        for damage in [None, Some("resources/a.md"), Some("resources/gone.md")] {
            if let Some(name) = damage {
                fs::write(folder.join(name), MARKER)?;
            }
            assert!(check(folder, &pages).is_err(), "{damage:?} went unnoticed");
            write(folder, &pages)?;
            check(folder, &pages)?;
        }
        assert!(!folder.join("resources/gone.md").exists());
        assert_eq!(fs::read_to_string(folder.join("guide.md"))?, "hand-written");
        Ok(())
    }
}
