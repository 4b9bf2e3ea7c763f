//! Where a build's files come from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use interlock_goyaml::MAX_INPUT;

/// A tree of files. Git clones, helm charts and plugins are always on disk.
pub trait Files: Send + Sync {
    /// Follows the links in `path`. If that is absolute, the part that it shares with `known`, an
    /// earlier result, has none.
    fn resolve(&self, path: &Path, known: &Path) -> io::Result<Resolved>;

    /// The content of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// Something that exists.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// Absolute, with no links.
    pub path: PathBuf,
    /// Whether it is a directory.
    pub is_directory: bool,
}

/// The machine's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn resolve(&self, path: &Path, known: &Path) -> io::Result<Resolved> {
        // Looking only at the new steps saves most of the system calls of a small build.
        let mut is_directory = None;
        let mut direct = cfg!(unix) && path.is_absolute() && known.is_absolute();
        for step in path.ancestors().take_while(|step| !known.starts_with(step)) {
            if !direct {
                break;
            }
            let metadata = fs::symlink_metadata(step)?;
            is_directory.get_or_insert(metadata.is_dir());
            direct = !metadata.is_symlink() && step.file_name().is_some();
        }
        if direct {
            return Ok(Resolved { path: path.into(), is_directory: is_directory.unwrap_or(true) });
        }
        let path = dunce::canonicalize(path)?;
        Ok(Resolved { is_directory: path.is_dir(), path })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let too_large = || io::Error::other(format!("it is over {} MiB", MAX_INPUT >> 20));
        let file = File::open(path)?;
        let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        if size > MAX_INPUT {
            return Err(too_large());
        }
        let mut content = Vec::with_capacity(size + 1);
        // A device or a pipe has no size.
        file.take(MAX_INPUT as u64 + 1).read_to_end(&mut content)?;
        if content.len() > MAX_INPUT { Err(too_large()) } else { Ok(content) }
    }
}

/// `path` under `base`, with `..` worked out from the text alone, as Go does.
pub(crate) fn join(base: &Path, path: &str) -> PathBuf {
    let mut joined = base.to_path_buf();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = joined.pop(),
            other => joined.push(other),
        }
    }
    joined
}

/// The shortest spelling of a path with `/` between its parts.
pub(crate) fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            ".." if !root.is_empty() => {}
            part => parts.push(part),
        }
    }
    if parts.is_empty() && root.is_empty() {
        ".".into()
    } else {
        root.to_owned() + &parts.join("/")
    }
}
