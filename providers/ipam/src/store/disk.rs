//! The store on disk, and what to tell the user when it cannot be used.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use interlock::file::{self, LockedFile};
use interlock::wait::Interruption;
use interlock::{Cx, Error, Result, ResultExt, duration, text};

/// Room for about a quarter of a million allocations.
const MAX_BYTES: u64 = 128 << 20;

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

/// The absolute path that `name` stands for, without the space round it and with `~` expanded.
pub fn locate(name: &str) -> Result<PathBuf> {
    let path = file::expand_home(text::trim(name));
    if path != Path::new(name) && is_another_file(Path::new(name), &path) {
        // Runs that took the name as it stands have stored blocks there.
        return Err(Error::new(format!(
            "There is a store at {name:?}, but that name means {path:?}"
        ))
        .hint(
            "Rename the first to the second. If both exist, they may have handed out the same \
             ranges: merge their records, then remove the first.",
        ));
    }
    std::path::absolute(path).context(format!("Cannot use {name:?} as the store"))
}

/// Two names can be one file: through a link, or because Windows drops a final space.
fn is_another_file(path: &Path, other: &Path) -> bool {
    fs::canonicalize(path).is_ok_and(|real| fs::canonicalize(other).ok() != Some(real))
}

/// A missing file reads as empty.
pub fn read(path: &Path, bytes: &mut Vec<u8>) -> Result<()> {
    match text::read_bytes(path, MAX_BYTES, bytes) {
        Err(error) if error.kind() == ErrorKind::NotFound => bytes.clear(),
        Err(error) => {
            let hint = match error.kind() {
                ErrorKind::PermissionDenied => "Give this user permission to read it.",
                ErrorKind::FileTooLarge => {
                    "Check that `file` names a store, or split its pools over several files."
                }
                _ => "Check the provider's `file`.",
            };
            return Err(Error::from(error)
                .context(format!("Cannot read the store {}", path.display()))
                .hint(hint));
        }
        Ok(()) => {}
    }
    Ok(())
}

pub fn write(file: &LockedFile, bytes: &[u8]) -> Result<()> {
    if let Ok(names @ 2..) = file::link_count(file.path()) {
        let path = file.path().display();
        return Err(Error::new(format!("The store {path} has {names} hard links")).hint(
            "Nothing was written. Each name has its own lock, and a write replaces only one of \
             them, so the store would split in two. Keep one name, and make the others symbolic \
             links or copies that no workspace uses.",
        ));
    }
    if bytes.len() as u64 > MAX_BYTES {
        let path = file.path().display();
        let error = Error::new(format!(
            "The store {path} would be larger than the limit of {} MiB",
            MAX_BYTES >> 20
        ));
        return Err(error.hint("The store is unchanged. Split its pools over several files."));
    }
    file.replace(bytes).map_err(|error| cannot_write(file.path(), error.into()))
}

/// The timeout runs from `asked`, so that queued calls give up together and not in turn.
pub async fn lock(cx: &Cx, path: &Path, timeout: Duration, asked: Instant) -> Result<LockedFile> {
    let locked = LockedFile::lock(cx, path, timeout.saturating_sub(asked.elapsed())).await;
    locked.map_err(|error| match error.find() {
        Some(Interruption::TimedOut(_)) => Error::new(format!(
            "Another process has kept {} locked for {}",
            LockedFile::lock_path(path).display(),
            duration::format(timeout)
        ))
        .hint(
            "Wait for the other run, or raise the provider's `lock_timeout`. Do not delete the \
             lock file: a lock ends with the process that holds it.",
        ),
        _ if error.find::<io::Error>().is_some() => cannot_write(path, error),
        _ => error,
    })
}

fn cannot_write(path: &Path, error: Error) -> Error {
    let hint = match error.find().map(io::Error::kind) {
        Some(ErrorKind::NotFound) => "Create its folder, or correct the provider's `file`.",
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            "Free some disk space and apply again."
        }
        Some(ErrorKind::ResourceBusy) => {
            "The file seems to be a mount point. A write replaces the file, so that a crash cannot \
             damage it, and a mounted file cannot be replaced. Mount its folder instead."
        }
        Some(ErrorKind::FileTooLarge) => {
            "Raise this process's limit on file sizes (`ulimit -f`), or split the store's pools \
             over several files."
        }
        _ => {
            "Make the file and its folder writable for this user, or set `file` to a place that is."
        }
    };
    error
        .context(format!("Cannot write the store {}", path.display()))
        .hint(format!("The store is unchanged. {hint}"))
}

#[test]
fn a_store_that_is_a_mount_point_is_explained() {
    // This is what Linux answers to a rename over a bind-mounted file.
    let refusal = io::Error::from(ErrorKind::ResourceBusy);
    let error = cannot_write(Path::new("store.json"), refusal.into());
    assert!(
        error.detail().contains("mounted file cannot be replaced. Mount its folder"),
        "{error}"
    );
}
