//! What registries read from a provider's repository instead of its release: docs and a licence.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::archive::Entry;
use crate::Provider;

const DOCS: &str = "docs";

/// Each file's contents, by its path from the top of the repository.
pub struct Repository(BTreeMap<PathBuf, Vec<u8>>);

impl Repository {
    /// Takes the pages as they are on disk, since the programs may be another platform's.
    pub fn read(provider: &Provider, licences: &[Entry]) -> Result<Self> {
        let licences = licences.iter().map(|file| (file.name.clone().into(), file.bytes.clone()));
        let mut repository = Self(licences.collect());
        let docs = provider.folder(DOCS)?;
        if docs.is_dir() {
            repository.add(&docs, Path::new(DOCS))?;
        } else {
            eprintln!(
                "warning: {} is missing, so no docs are exported. `cargo xtask docs` writes them",
                docs.display()
            );
        }
        Ok(repository)
    }

    /// Replaces the docs in `folder`. Its other files stay, since it may be a clone.
    pub fn write(&self, folder: &Path) -> Result<()> {
        if folder.join(DOCS).exists() {
            fs::remove_dir_all(folder.join(DOCS))?;
        }
        for (name, bytes) in &self.0 {
            let file = folder.join(name);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, bytes)?;
        }
        Ok(())
    }

    fn add(&mut self, source: &Path, name: &Path) -> Result<()> {
        let unreadable = || format!("cannot read {}", source.display());
        if !source.is_dir() {
            self.0.insert(name.to_owned(), fs::read(source).with_context(unreadable)?);
            return Ok(());
        }
        for entry in fs::read_dir(source).with_context(unreadable)? {
            let entry = entry?;
            // Editors and file managers leave hidden files.
            if !entry.file_name().to_string_lossy().starts_with('.') {
                self.add(&entry.path(), &name.join(entry.file_name()))?;
            }
        }
        Ok(())
    }
}
