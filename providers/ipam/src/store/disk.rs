//! The store's files on disk: reading, locking and atomic replacement.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use interlock::{Error, Result, text};

/// Room for about a quarter of a million allocations.
const MAX_BYTES: u64 = 128 << 20;
const MAX_LINKS: usize = 40;
/// For faults that pass by themselves: a stale NFS handle, or a Windows scanner holding the file.
const ATTEMPTS: u32 = 20;

/// Tells one version of a file from the next, well enough for reads. Writers compare bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp([i128; 4]);

impl Stamp {
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let file = fs::metadata(path).ok()?;
        Some(Self([
            file.ino().into(),
            file.len().into(),
            file.ctime().into(),
            file.ctime_nsec().into(),
        ]))
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let modified = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(Self([
            0,
            file.len().into(),
            modified.as_secs().into(),
            modified.subsec_nanos().into(),
        ]))
    }
}

/// The file behind any links, even if it does not exist yet. All names of a store then share
/// one lock, and a write replaces the file rather than a link to it.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// A missing file reads as empty.
pub fn read(path: &Path, bytes: &mut Vec<u8>) -> Result<()> {
    let is_stale = |error: &io::Error| error.kind() == ErrorKind::StaleNetworkFileHandle;
    match retry(is_stale, || text::read_bytes(path, MAX_BYTES, bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => bytes.clear(),
        Err(error) => {
            let cure = match error.kind() {
                ErrorKind::PermissionDenied => "Give this user permission to read it.",
                ErrorKind::FileTooLarge => {
                    "Check that `file` names a store, or split its pools over several files."
                }
                _ => "Check the provider's `file`.",
            };
            return Err(Error::from(error)
                .context(format!("Cannot read the store {}", path.display()))
                .hint(cure));
        }
        Ok(()) => {}
    }
    Ok(())
}

/// The lock is on a file of its own, since every write gives the store a new inode. That
/// file is never deleted, or two processes could each lock a different one.
pub fn open_lock(store: &Path) -> Result<(File, PathBuf)> {
    let path = beside(store, ".lock");
    let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
    // Another user's lock file can still be locked through a read-only handle.
    let file = file.or_else(|error| File::open(&path).map_err(|_| error));
    Ok((file.map_err(|error| cannot_write(store, error))?, path))
}

/// Replaces the file so that a crash at any point leaves the old content or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    // The lock makes one name enough, so a killed run leaves at most one file behind.
    let temporary = beside(path, ".interlock-tmp");
    let is_busy = |error: &io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32));
    writable(path, bytes.len())
        .and_then(|old| write_new(&temporary, bytes, old))
        .and_then(|()| retry(is_busy, || fs::rename(&temporary, path)))
        .map_err(|error| {
            _ = fs::remove_file(&temporary);
            cannot_write(path, error)
        })?;
    // The change is visible by now, so failing the call would leak its block.
    if cfg!(unix)
        && let Some(Err(error)) = path.parent().map(|folder| File::open(folder)?.sync_all())
    {
        tracing::warn!(%error, "Cannot flush the store's folder");
    }
    Ok(())
}

/// The present file, if any. A rename would ignore its being read-only, so that is checked here.
fn writable(path: &Path, length: usize) -> io::Result<Option<Metadata>> {
    if length as u64 > MAX_BYTES {
        let message = format!("it would be larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    let read_only = || io::Error::new(ErrorKind::PermissionDenied, "it is read-only");
    match File::options().write(true).open(path).and_then(|file| file.metadata()) {
        Ok(old) if old.permissions().readonly() => Err(read_only()),
        Ok(old) => Ok(Some(old)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(read_only()),
        Err(error) => Err(error),
    }
}

fn write_new(path: &Path, bytes: &[u8], old: Option<Metadata>) -> io::Result<()> {
    _ = fs::remove_file(path);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can keep the owner, but any member can keep the group.
            _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    let cure = match error.kind() {
        ErrorKind::NotFound => "Create its folder, or correct the provider's `file`.",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "Free some disk space and apply again."
        }
        ErrorKind::FileTooLarge => "Split its pools over several files.",
        _ => {
            "Make the file and its folder writable for this user, or set `file` to a place that is."
        }
    };
    Error::from(error)
        .context(format!("Cannot write the store {}", path.display()))
        .hint(format!("The store is unchanged. {cure}"))
}

#[expect(
    clippy::disallowed_methods,
    reason = "a brief pause on a blocking thread, in a write that must finish"
)]
fn retry(
    passes: impl Fn(&io::Error) -> bool,
    mut attempt: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(error) if passes(&error) => {
                std::thread::sleep(std::time::Duration::from_millis(25))
            }
            result => return result,
        }
    }
    attempt()
}
