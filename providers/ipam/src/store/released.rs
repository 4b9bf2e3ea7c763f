//! The claims of blocks that were released, in a file beside the store.
//!
//! A state that still holds such a block is from a killed run. One that holds any other block
//! which the store lacks shows a wrong or stale store.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use interlock::{Result, text};

/// At this size, the older half is dropped.
const MAX_BYTES: u64 = 2 << 20;

fn path_beside(store: &Path) -> PathBuf {
    store.with_added_extension("released")
}

fn read(path: &Path) -> Result<String> {
    if path.try_exists()? { text::read(path, 16 * MAX_BYTES) } else { Ok(String::new()) }
}

/// The caller holds the store's lock.
pub fn record(store: &Path, claims: &[String]) -> Result<()> {
    let path = path_beside(store);
    if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_BYTES) {
        let all = read(&path)?;
        let lines: Vec<_> = all.lines().collect();
        fs::write(&path, lines[lines.len() / 2..].join("\n") + "\n")?;
    }
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    file.write_all((claims.join("\n") + "\n").as_bytes())?;
    Ok(file.sync_data()?)
}

pub fn has(store: &Path, claim: &str) -> Result<bool> {
    Ok(read(&path_beside(store))?.lines().any(|line| line.trim() == claim))
}
