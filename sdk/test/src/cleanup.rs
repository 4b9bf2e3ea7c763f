//! Destroys the objects that a test leaves in its state.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ExitCode, Termination};
use std::{env, fs, thread};

use anyhow::{Result, bail, ensure};

use crate::Workspace;

const VARIABLE: &str = "INTERLOCK_CLEANUP";

thread_local! {
    /// Inside [`run_test`], the dropped workspaces that wait to hear whether the test failed.
    static AWAITING_VERDICT: RefCell<Option<Vec<Workspace>>> = const { RefCell::new(None) };
}

/// When a dropped [`Workspace`] destroys the objects that are still in its `terraform.tfstate`.
///
/// The destroy has the workspace's [deadline](Workspace::deadline). If it fails, and the root
/// module's `.tf` files or the variables have changed since the last successful
/// [apply](Workspace::apply), it runs once more with those. If objects still remain, the
/// workspace's folder is kept, and standard error says where it is. That does not fail the test:
/// [`Workspace::expect_destroyed`] does.
///
/// `INTERLOCK_CLEANUP` sets the default to `always`, `on-failure` or `never`.
///
/// ```
/// use interlock_test::{Cleanup, Cli, Workspace};
///
/// let mut ws = Workspace::empty(Cli::Terraform)?;
/// // The objects live in a mock, and end with it.
/// ws.cleanup(Cleanup::Never);
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cleanup {
    /// Whether the test passes or fails. Declare a server before its workspace, so that it is
    /// dropped later.
    #[default]
    Always,
    /// If the test panics, or returns an error to [`both_clis!`](crate::both_clis) or
    /// [`run_test`]. An error is only seen after the test has dropped its own servers.
    OnFailure,
    /// Never, for a service that ends with the test.
    Never,
}

impl Cleanup {
    pub(crate) fn from_environment() -> Result<Self> {
        Self::parse(env::var_os(VARIABLE))
    }

    fn parse(setting: Option<OsString>) -> Result<Self> {
        let Some(setting) = setting else { return Ok(Self::default()) };
        match setting.to_str() {
            Some("always") => Ok(Self::Always),
            Some("on-failure") => Ok(Self::OnFailure),
            Some("never") => Ok(Self::Never),
            _ => bail!("{VARIABLE} is {setting:?}, not always, on-failure or never"),
        }
    }
}

/// Runs `test`, and tells the workspaces that it drops on this thread whether it failed. Only
/// [`Cleanup::OnFailure`] needs that. [`both_clis!`](crate::both_clis) calls it.
///
/// ```
/// use interlock_test::{Cleanup, Cli, Workspace, run_test};
///
/// fn main() -> std::process::ExitCode {
///     run_test(|| {
///         let mut ws = Workspace::empty(Cli::Terraform)?;
///         ws.cleanup(Cleanup::OnFailure).config(r#"resource "terraform_data" "a" {}"#)?;
///         ws.apply()?;
///         ws.expect_no_changes()
///     })
/// }
/// ```
pub fn run_test<T: Termination>(test: impl FnOnce() -> T) -> ExitCode {
    let mut verdict = Verdict { outer: AWAITING_VERDICT.replace(Some(Vec::new())), passed: false };
    let code = test().report();
    verdict.passed = code == ExitCode::SUCCESS;
    code
}

/// Settles the waiting workspaces when it is dropped, so that a panic settles them too.
struct Verdict {
    outer: Option<Vec<Workspace>>,
    passed: bool,
}

impl Drop for Verdict {
    fn drop(&mut self) {
        for mut ws in AWAITING_VERDICT.replace(self.outer.take()).unwrap_or_default() {
            ws.cleanup(if self.passed { Cleanup::Never } else { Cleanup::Always });
        }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        match self.cleanup {
            Cleanup::Never => {}
            Cleanup::OnFailure if !thread::panicking() => self.await_verdict(),
            Cleanup::OnFailure | Cleanup::Always => self.destroy_or_keep(),
        }
    }
}

/// What a destroy needs, and a test may spoil on purpose: a wrong token, an invalid argument.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Inputs {
    files: BTreeMap<PathBuf, Vec<u8>>,
    env: BTreeMap<OsString, OsString>,
}

impl Workspace {
    /// Sets when this workspace destroys what is left in its state.
    pub fn cleanup(&mut self, cleanup: Cleanup) -> &mut Self {
        self.cleanup = cleanup;
        self
    }

    /// Remembers the present inputs as ones that work.
    pub(crate) fn remember_inputs(&self) -> Result<()> {
        if self.cleanup != Cleanup::Never {
            *self.applied.lock() = Some(self.inputs()?);
        }
        Ok(())
    }

    fn inputs(&self) -> Result<Inputs> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.dir())? {
            let path = entry?.path();
            if path.is_file() && path.extension().is_some_and(|extension| extension == "tf") {
                files.insert(path.clone(), fs::read(path)?);
            }
        }
        Ok(Inputs { files, env: self.env.clone() })
    }

    fn restore(&mut self, inputs: Inputs) -> Result<()> {
        for path in self.inputs()?.files.into_keys() {
            fs::remove_file(path)?;
        }
        for (path, contents) in inputs.files {
            fs::write(path, contents)?;
        }
        self.env = inputs.env;
        self.init()
    }

    /// A state that cannot be read may hold anything.
    fn may_hold_objects(&self) -> bool {
        !self.state().is_ok_and(|state| state.objects().is_empty())
    }

    fn await_verdict(&mut self) {
        // This fails only while the thread ends, when no test is running on it.
        _ = AWAITING_VERDICT.try_with(|waiting| {
            if let Some(waiting) = &mut *waiting.borrow_mut()
                && self.may_hold_objects()
            {
                waiting.push(self.hand_over());
            }
        });
    }

    fn destroy_or_keep(&mut self) {
        if !self.may_hold_objects() {
            return;
        }
        if let Err(error) = self.destroy_leftovers() {
            if let Some(root) = self.root.take() {
                _ = root.keep();
            }
            // The test runner would swallow `eprintln!` if the test passed.
            _ = writeln!(
                io::stderr(),
                "Cannot destroy what a test made: {error:#}\n\
                 Its state and configuration are kept in {}",
                self.dir().display()
            );
        }
    }

    fn destroy_leftovers(&mut self) -> Result<()> {
        if let Err(error) = self.destroy() {
            match self.applied.get_mut().take() {
                Some(applied) if applied != self.inputs()? => self.restore(applied)?,
                _ => return Err(error),
            }
            self.destroy()?;
        }
        ensure!(!self.may_hold_objects(), "the destroy left objects in the state");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Cleanup;

    #[test]
    fn nothing_leaks_unless_the_variable_says_so() {
        let parse = |setting: &str| Cleanup::parse(Some(setting.into()));
        assert_eq!(Cleanup::parse(None).unwrap(), Cleanup::Always);
        assert_eq!(parse("always").unwrap(), Cleanup::Always);
        assert_eq!(parse("on-failure").unwrap(), Cleanup::OnFailure);
        assert_eq!(parse("never").unwrap(), Cleanup::Never);
        assert!(parse("no").unwrap_err().to_string().contains("INTERLOCK_CLEANUP"));
    }
}
