//! Shallow clones, made with the user's own git and its credentials.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::git_login::{Login, Remote};
use super::process::{self, Finished};
use super::{GitUrl, Scratch, redact};
use crate::base::error::{Error, Result, fail};
use crate::base::options::Stop;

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
    _directory: Scratch,
}

impl Checkout {
    pub(super) fn fetch(url: &GitUrl, stop: &Stop) -> Result<Self> {
        let directory = Scratch::new()?;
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
        let remote = Remote::parse(&url.repository)?;
        let git = Git { root: &self.root, remote: &remote, timeout: url.timeout, stop };
        git.run(&[Login::Usual], "init", &["--quiet"])?;
        // Relative submodule URLs and LFS start from the origin.
        git.run(&[Login::Usual], "remote", &["add", "--", "origin", &remote.address])?;
        let arguments = ["--quiet", "--depth=1", "--", &remote.address, reference];
        let login = git.run(remote.logins(), "fetch", &arguments)?;
        git.run(&[login], "checkout", &["--quiet", "FETCH_HEAD", "--"])?;
        if url.submodules {
            // The URL's credentials may be good for this repository only.
            let logins: &[Login] = match login {
                Login::Usual => &[Login::Usual],
                _ => &[login, Login::Usual],
            };
            git.run(logins, "submodule", &["--quiet", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }
}

struct Git<'a> {
    root: &'a Path,
    remote: &'a Remote,
    timeout: Duration,
    stop: &'a Stop,
}

impl Git<'_> {
    /// Gives the first of `logins` with which the command succeeds, or else the first failure.
    fn run(&self, logins: &[Login], verb: &str, arguments: &[&str]) -> Result<Login> {
        let mut failure = None;
        for &login in logins {
            match self.attempt(login, verb, arguments)?.output(&format!("git {verb}")) {
                Ok(_) => return Ok(login),
                Err(error) => _ = failure.get_or_insert(error),
            }
        }
        Err(failure.unwrap_or_else(|| Error::new("there is no way to log in")))
    }

    fn attempt(&self, login: Login, verb: &str, arguments: &[&str]) -> Result<Finished> {
        let mut command = Command::new("git");
        self.remote.configure(&mut command, login);
        command.arg(verb).args(arguments).current_dir(self.root);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        // Nobody is there to answer. Helpers that the user set up still supply credentials.
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        command.env("SSH_ASKPASS_REQUIRE", "force");
        if env::var_os("SSH_ASKPASS").is_none() {
            command.env("SSH_ASKPASS", "false");
        }
        match process::run_within(&mut command, Vec::new(), self.timeout, self.stop)? {
            Some(finished) => Ok(finished),
            None => fail!(
                "git {verb} hit the timeout of {:?}; allow more with the URL's `timeout` \
                 parameter, as in ?timeout=5m",
                self.timeout
            ),
        }
    }
}
