//! Shallow clones, made with the user's own git and its credentials.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::{GitUrl, process, redact, scratch};
use crate::error::{Error, Result, fail};
use crate::options::Stop;

/// Git sets these for its hooks. They would aim our commands at the caller's repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// What makes two clones hold the same files.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Revision {
    repository: String,
    reference: String,
    submodules: bool,
}

impl Revision {
    pub(super) fn of(url: &GitUrl) -> Self {
        let (repository, reference) = (url.repository.clone(), reference(url).to_owned());
        Self { repository, reference, submodules: url.submodules }
    }
}

fn reference(url: &GitUrl) -> &str {
    if url.reference.is_empty() { "HEAD" } else { &url.reference }
}

/// A working tree that is removed when dropped.
pub(super) struct Checkout {
    pub root: PathBuf,
    _directory: TempDir,
}

impl Checkout {
    pub(super) fn fetch(url: &GitUrl, stop: &Stop) -> Result<Self> {
        let directory = scratch()?;
        let root = directory.path().canonicalize().map_err(Error::new)?;
        let checkout = Self { root, _directory: directory };
        match checkout.fill(url, stop) {
            Ok(()) => Ok(checkout),
            Err(error) => Err(error.during(format_args!("cannot fetch '{}'", redact(&url.raw)))),
        }
    }

    fn fill(&self, url: &GitUrl, stop: &Stop) -> Result<()> {
        let reference = reference(url);
        if reference.starts_with('-') {
            fail!("a ref cannot start with '-'");
        }
        let git = |verb, arguments: &[&str]| self.git(verb, arguments, url, stop);
        git("init", &["--quiet"])?;
        // Relative submodule URLs and LFS start from the origin.
        git("remote", &["add", "--", "origin", &url.repository])?;
        git("fetch", &["--quiet", "--depth=1", "--", &url.repository, reference])?;
        git("checkout", &["--quiet", "FETCH_HEAD", "--"])?;
        if url.submodules {
            git("submodule", &["--quiet", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    fn git(&self, verb: &str, arguments: &[&str], url: &GitUrl, stop: &Stop) -> Result<()> {
        let mut command = Command::new("git");
        command.arg(verb).args(arguments).current_dir(&self.root);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        // Nobody is there to answer. Helpers that the user set up still supply credentials.
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        command.env("SSH_ASKPASS_REQUIRE", "force");
        if env::var_os("SSH_ASKPASS").is_none() {
            command.env("SSH_ASKPASS", "false");
        }
        match process::run_within(&mut command, Vec::new(), url.timeout, stop)? {
            Some(finished) => finished.output(&format!("git {verb}")).map(drop),
            None => fail!(
                "git {verb} hit the timeout of {:?}; allow more with the URL's `timeout` \
                 parameter, as in ?timeout=5m",
                url.timeout
            ),
        }
    }
}
