//! The CLI's data folder: what the CLI records there, and the SDK's own files in it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::text::random_hex;
use crate::{Result, text};

const MAX_BYTES: u64 = 64 << 20;
const RANDOM_ID: &str = "owner";

pub struct DataFolder(PathBuf);

impl DataFolder {
    /// The CLI starts a provider in its own working directory.
    pub fn of_process() -> Self {
        let given = env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty());
        Self(given.map_or_else(|| ".terraform".into(), PathBuf::from))
    }

    /// The CLI's record of the backend; null for a local state.
    pub fn backend(&self) -> Value {
        let record = read(&self.0.join("terraform.tfstate")).unwrap_or_default();
        let record: Value = serde_json::from_str(&record).unwrap_or_default();
        record["backend"].clone()
    }

    pub fn workspace(&self) -> String {
        let chosen = env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
        chosen.or_else(|| read(&self.0.join("environment"))).unwrap_or_else(|| "default".into())
    }

    pub fn random_id(&self) -> Option<String> {
        self.read_own(RANDOM_ID)
    }

    /// Of providers that get here at once, the first decides.
    pub fn make_random_id(&self) -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.make_own_folder()?)?;
        writeln!(draft, "{}", random_hex(16)?)?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(self.own(RANDOM_ID)) {
            Err(taken) if taken.error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
            persisted => Ok(persisted.map(drop).map_err(|failure| failure.error)?),
        }
    }

    pub fn read_own(&self, name: &str) -> Option<String> {
        read(&self.own(name))
    }

    pub fn append_own(&self, name: &str, lines: &str) -> Result<()> {
        let path = self.make_own_folder()?.join(name);
        Ok(fs::File::options().create(true).append(true).open(path)?.write_all(lines.as_bytes())?)
    }

    fn own(&self, name: &str) -> PathBuf {
        self.0.join("interlock").join(name)
    }

    fn make_own_folder(&self) -> Result<PathBuf> {
        let folder = self.own("");
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }
}

fn read(path: &Path) -> Option<String> {
    let content = text::read(path, MAX_BYTES).ok()?;
    Some(content.trim().to_owned()).filter(|content| !content.is_empty())
}
