//! Temporary directories for helm values, clones and plugin configs, any of which may be secret.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use super::watchdog::Watchdog;
use crate::base::error::{Error, Result};

/// A directory that only this user can enter. It is removed when dropped, or when the process ends.
pub(crate) struct Scratch {
    /// It comes first, so that it is watched until it is gone.
    directory: TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        Self::within(&env::temp_dir(), "interlock-kustomize-")
            .map_err(|error| Error::new(error).during("cannot make a temporary directory"))
    }

    pub(crate) fn within(parent: &Path, prefix: &str) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.prefix(prefix).tempdir_in(parent)?;
        Ok(Self { _watchdog: Watchdog::for_directory(directory.path())?, directory })
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Writes a file for a program to read.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.path().join(name);
        match fs::write(&path, content) {
            Ok(()) => Ok(path),
            Err(error) => Err(Error::new(format_args!("cannot write {}: {error}", path.display()))),
        }
    }
}
