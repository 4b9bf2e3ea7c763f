//! Keeps the generated pages of one folder in step, and leaves every other file alone.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use super::page::{self, MARKER, Pages};

/// How a docs folder differs from the pages that it should hold.
pub struct Folder<'a> {
    path: &'a Path,
    pages: &'a Pages,
    /// Pages that are missing, differ, or describe a type that is gone.
    stale: Vec<PathBuf>,
    /// Pages whose place is taken by a file that was not generated.
    pub hand_written: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    pub fn compare(path: &'a Path, pages: &'a Pages) -> Result<Self> {
        let mut folder = Self { path, pages, stale: Vec::new(), hand_written: Vec::new() };
        for (name, text) in pages {
            match read(&path.join(name))? {
                Some(old) if !is_generated(&old) => folder.hand_written.push(name.clone()),
                Some(old) if old == *text => {}
                _ => folder.stale.push(name.clone()),
            }
        }
        // Pages are generated nowhere else, so a guide that began as a copy of one is safe.
        for subfolder in page::folders().filter(|subfolder| path.join(subfolder).is_dir()) {
            for entry in fs::read_dir(path.join(subfolder))? {
                let name = Path::new(subfolder).join(entry?.file_name());
                let file = path.join(&name);
                let is_page = file.is_file() && file.extension().is_some_and(|it| it == "md");
                if is_page
                    && !pages.contains_key(&name)
                    && read(&file)?.is_some_and(|text| is_generated(&text))
                {
                    folder.stale.push(name);
                }
            }
        }
        Ok(folder)
    }

    pub fn write(&self) -> Result<()> {
        for name in &self.stale {
            let file = self.path.join(name);
            let updated = match self.pages.get(name) {
                Some(text) => fs::create_dir_all(file.parent().unwrap_or(self.path))
                    .and_then(|()| fs::write(&file, text)),
                None => fs::remove_file(&file),
            };
            updated.with_context(|| format!("cannot update {}", file.display()))?;
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.stale.is_empty(),
            "{:?} in {} are stale: run `cargo xtask docs`",
            self.stale,
            self.path.display()
        );
        Ok(())
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    match fs::read(file) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// The marker counts only at the top of the front matter, since a page may quote it.
fn is_generated(text: &str) -> bool {
    text.lines().take(2).eq(["---", MARKER])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generated(body: &str) -> String {
        format!("---\n{MARKER}\n---\n{body}")
    }

    #[test]
    fn missing_edited_and_leftover_pages_are_stale() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        let pages = Pages::from([("resources/a.md".into(), generated("a"))]);
        for damage in [None, Some("resources/a.md"), Some("resources/gone.md")] {
            if let Some(name) = damage {
                fs::write(folder.join(name), generated("old"))?;
            }
            let before = Folder::compare(folder, &pages)?;
            assert!(before.check().is_err(), "{damage:?} went unnoticed");
            before.write()?;
            Folder::compare(folder, &pages)?.check()?;
        }
        assert!(!folder.join("resources/gone.md").exists());
        Ok(())
    }

    #[test]
    fn a_page_that_was_not_generated_is_neither_overwritten_nor_deleted() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        let own = [
            ("resources/a.md", b"In the place of a generated page, in Latin-1: \xe9".to_vec()),
            ("resources/notes.md", format!("Generated pages say:\n\n{MARKER}").into_bytes()),
            ("resources/a.md.orig", generated("a backup").into_bytes()),
            ("guides/start.md", generated("began as a copy").into_bytes()),
        ];
        for (name, text) in &own {
            fs::create_dir_all(folder.join(name).parent().unwrap())?;
            fs::write(folder.join(name), text)?;
        }
        let pages = ["resources/a.md", "resources/b.md"].map(|name| (name.into(), generated(name)));
        let pages = Pages::from(pages);
        Folder::compare(folder, &pages)?.write()?;

        for (name, text) in own {
            assert_eq!(fs::read(folder.join(name))?, text, "{name}");
        }
        let after = Folder::compare(folder, &pages)?;
        assert_eq!(after.hand_written, [Path::new("resources/a.md")]);
        after.check()
    }
}
