//! A provider's zip for one platform, and the hashes that lock files record.

use std::io::{Cursor, Write};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

/// A file of a package.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
}

/// The files that a CLI unpacks, in the order of their names.
pub struct Archive(Vec<Entry>);

impl Archive {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Self(entries)
    }

    /// A zip whose bytes depend on the entries alone.
    pub fn zip(&self) -> Result<Vec<u8>> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for entry in &self.0 {
            zip.start_file(&entry.name, options.unix_permissions(entry.mode))?;
            zip.write_all(&entry.bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    }

    /// The `h1:` hash of the unpacked files.
    pub fn hash(&self) -> String {
        let lines = self.0.iter().map(|entry| checksum_line(&entry.name, &sha256(&entry.bytes)));
        format!("h1:{}", STANDARD.encode(Sha256::digest(lines.collect::<String>())))
    }
}

/// A line as `sha256sum` prints it.
pub fn checksum_line(name: &str, sha256: &str) -> String {
    format!("{sha256}  {name}\n")
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
