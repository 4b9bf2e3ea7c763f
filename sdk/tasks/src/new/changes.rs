//! New files and folders, which are taken back unless all goes well.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::template::Files;

/// What was made, oldest first. Dropping it removes that, and nothing that was there before.
#[derive(Default)]
pub struct Changes(Vec<PathBuf>);

impl Changes {
    /// Writes `files` under `root`. A file that exists is an error.
    pub fn create(&mut self, root: &Path, files: &Files) -> Result<()> {
        files.iter().try_for_each(|(name, text)| {
            let path = root.join(name);
            self.file(&path, text)
                .with_context(|| format!("cannot create {}, so nothing was made", path.display()))
        })
    }

    pub fn keep(mut self) {
        self.0.clear();
    }

    fn file(&mut self, path: &Path, text: &str) -> io::Result<()> {
        let folders: Vec<_> = path.ancestors().skip(1).collect();
        for folder in folders.into_iter().rev().filter(|folder| !folder.is_dir()) {
            fs::create_dir(folder)?;
            self.0.push(folder.into());
        }
        let mut file = File::create_new(path)?;
        self.0.push(path.into());
        file.write_all(text.as_bytes())
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        for path in self.0.iter().rev() {
            let removed = if path.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) };
            if let Err(error) = removed {
                eprintln!("Cannot remove {}: {error}", path.display());
            }
        }
    }
}
