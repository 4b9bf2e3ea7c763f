//! Workspaces that start from files on disk.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::Workspace;

impl Workspace {
    /// Copies in the files of `folder`, but not its subfolders.
    pub fn copy_from(&self, folder: &Path) -> Result<()> {
        for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
            let entry = entry?;
            if entry.path().is_file() {
                self.write(entry.file_name(), fs::read(entry.path())?)?;
            }
        }
        Ok(())
    }

    /// Copies in a `main.tf` and the state that the provider at `from` wrote for it, then switches
    /// to the provider at `to` as a user would: a new `source`, and `state replace-provider`.
    pub fn load_fixture(&self, folder: &Path, from: &str, to: &str) -> Result<()> {
        self.copy_from(folder)?;
        self.config(self.read("main.tf")?.replace(from, to))?;
        self.run_without_init(&["state", "replace-provider", "-auto-approve", from, to])?
            .success()?;
        Ok(())
    }
}
