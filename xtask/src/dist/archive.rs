//! A provider's zip for one platform, and the hashes that lock files record.

use std::io::{Cursor, Write};

use anyhow::Result;
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

/// A zip whose bytes depend on the program's name and contents alone.
pub fn zip(name: &str, program: &[u8]) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o755);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, options)?;
    zip.write_all(program)?;
    Ok(zip.finish()?.into_inner())
}

/// The `h1:` hash of a package that holds this one file.
pub fn package_hash(name: &str, program: &[u8]) -> String {
    let listing = checksum_line(name, &sha256(program));
    format!("h1:{}", STANDARD.encode(digest(&SHA256, listing.as_bytes())))
}

/// A line as `sha256sum` prints it.
pub fn checksum_line(name: &str, sha256: &str) -> String {
    format!("{sha256}  {name}\n")
}

pub fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
