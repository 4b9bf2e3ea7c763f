//! Files that several processes change: locking and atomic replacement.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::wait::Backoff;
use crate::{Cx, Error, Result};

const MAX_LINKS: usize = 40;
const LOCK_POLLS: Backoff = Backoff::new(Duration::from_millis(1), Duration::from_millis(25));
/// For faults that pass by themselves: a stale NFS handle, or a Windows scanner holding the file.
const ATTEMPTS: u32 = 20;

/// `path` with a leading `~` replaced by the home folder, as a shell would have done.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// How many names a file has. Hard links share no lock, and [`LockedFile::replace`] parts them.
pub fn link_count(path: &Path) -> io::Result<u64> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::nlink(&fs::metadata(path)?));
    #[cfg(windows)]
    return Ok(winapi_util::file::information(&File::open(path)?)?.number_of_links());
}

/// The file behind any links, even if it does not exist yet. All names of a file then share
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

/// The sole right, among processes, to replace one file. It ends when dropped, or with the process.
pub struct LockedFile {
    path: PathBuf,
    _lock: File,
}

impl LockedFile {
    /// Where the lock on `path` is taken. It is a file of its own, since every write gives `path`
    /// a new inode, and is never deleted, or two processes could each lock a different one.
    pub fn lock_path(path: &Path) -> PathBuf {
        beside(&resolve(path), ".lock")
    }

    /// Locks `path`, which need not exist, waiting for at most `limit`.
    pub async fn lock(cx: &Cx, path: &Path, limit: Duration) -> Result<Self> {
        let lock_path = Self::lock_path(path);
        let open = || {
            let lock = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&lock_path);
            // Another user's lock file can still be locked through a read-only handle.
            lock.or_else(|error| File::open(&lock_path).map_err(|_| error))
        };
        let lock = retry(is_busy, open)?;
        let mut wait = cx.waiter(limit).paced(LOCK_POLLS);
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { path: resolve(path), _lock: lock }),
                Err(TryLockError::WouldBlock) => {
                    wait.again(format!("another process has locked {}", lock_path.display()))
                        .await?;
                }
                Err(TryLockError::Error(error)) => {
                    return Err(Error::new(format!(
                        "Cannot lock {}: {error}",
                        lock_path.display()
                    ))
                    .hint("Keep the file on a file system that supports locks."));
                }
            }
        }
    }

    /// The locked file, with links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file so that a crash at any point leaves the old content or the new. It keeps
    /// its mode; a new file is private to its owner. This blocks.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        // The lock makes one name enough, so a killed run leaves at most one file behind.
        let temporary = beside(&self.path, ".interlock-tmp");
        retry(is_busy, || writable(&self.path))
            .and_then(|old| write_new(&temporary, bytes, old))
            .and_then(|()| retry(is_busy, || fs::rename(&temporary, &self.path)))
            .inspect_err(|_| _ = fs::remove_file(&temporary))?;
        // The change is visible by now, so reporting a failure would mislead.
        if cfg!(unix)
            && let Some(Err(error)) = self.path.parent().map(|folder| flush(&File::open(folder)?))
        {
            tracing::warn!(%error, "Cannot flush the folder of {}", self.path.display());
        }
        Ok(())
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The present file, if any. A rename would ignore its being read-only, so that is checked here.
fn writable(path: &Path) -> io::Result<Option<Metadata>> {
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
    flush(&file)
}

fn flush(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS that asked for F_FULLFSYNC, which an SMB share refuses.
        #[cfg(unix)]
        Err(error) if error.raw_os_error() == Some(rustix::io::Errno::NOTSUP.raw_os_error()) => {
            Ok(rustix::fs::fsync(file)?)
        }
        flushed => flushed,
    }
}

/// Whether Windows refused a file because another program has it open, or is replacing it.
pub(crate) fn is_busy(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

pub(crate) fn retry<T>(
    passes: impl Fn(&io::Error) -> bool,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(error) if passes(&error) => std::thread::sleep(Duration::from_millis(25)),
            result => return result,
        }
    }
    attempt()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[tokio::test]
    async fn a_link_shares_the_lock_and_a_write_keeps_link_and_mode() {
        let (folder, (cx, _)) = (tempfile::tempdir().unwrap(), Cx::for_test());
        let link = folder.path().join("link");
        let file = folder.path().join("file");
        symlink("file", &link).unwrap();
        let locked = LockedFile::lock(&cx, &link, Duration::ZERO).await.unwrap();
        assert!(LockedFile::lock(&cx, &file, Duration::ZERO).await.is_err());

        let mode = || fs::metadata(&file).unwrap().permissions().mode() & 0o777;
        locked.replace(b"1").unwrap();
        assert_eq!(mode(), 0o600);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
        locked.replace(b"2").unwrap();
        assert_eq!(
            (mode(), fs::read(&file).unwrap(), link.is_symlink()),
            (0o664, b"2".to_vec(), true)
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
