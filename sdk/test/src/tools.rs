//! Finds the outside programs that tests run, and installs those that are missing.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use once_cell::sync::OnceCell;

use crate::cargo;

/// Terraform. List resources and actions set the oldest version.
pub static TERRAFORM: Tool = Tool::new("terraform", &["version"], (1, 14), "terraform=1.15.5");
/// OpenTofu. Ephemeral resources and write-only attributes set the oldest version.
pub static TOFU: Tool = Tool::new("tofu", &["version"], (1, 11), "opentofu=1.11.5");

const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// An outside program, and where to get it.
#[derive(Debug)]
pub struct Tool {
    /// The executable's name.
    pub program: &'static str,
    version_args: &'static [&'static str],
    oldest: (u32, u32),
    exact: Option<&'static str>,
    package: &'static str,
    found: OnceCell<PathBuf>,
}

impl Tool {
    /// Describes `program`, which prints its version when given `version_args`. One on PATH must
    /// be at least `oldest` (major, minor); `package` is the conda-forge `name=version` otherwise.
    pub const fn new(
        program: &'static str,
        version_args: &'static [&'static str],
        oldest: (u32, u32),
        package: &'static str,
    ) -> Self {
        Self { program, version_args, oldest, exact: None, package, found: OnceCell::new() }
    }

    /// Accepts one on PATH only if its version report is `report`.
    pub const fn exactly(mut self, report: &'static str) -> Self {
        self.exact = Some(report);
        self
    }

    /// The variable that overrides the search, such as `INTERLOCK_TOFU`.
    pub fn variable(&self) -> String {
        format!("INTERLOCK_{}", self.program.to_uppercase().replace('-', "_"))
    }

    /// The executable: from [`Self::variable`], else PATH, else installed under `target/tools`.
    pub fn path(&self) -> Result<&Path> {
        let path = self.found.get_or_try_init(|| match self.present()? {
            Some(path) => Ok(path),
            None => self.install(),
        })?;
        Ok(path)
    }

    /// The executable, if the user already has one that will do.
    pub fn present(&self) -> Result<Option<PathBuf>> {
        if let Some(path) = env::var_os(self.variable()) {
            let path = path::absolute(path).with_context(|| self.variable())?;
            ensure!(path.is_file(), "{} names {}, not a file", self.variable(), path.display());
            return Ok(Some(path));
        }
        Ok(on_path(self.program).find(|path| self.version_at(path).is_ok_and(|v| self.accepts(&v))))
    }

    fn accepts(&self, report: &str) -> bool {
        match self.exact {
            Some(exact) => report.trim() == exact,
            None => parse_version(report).is_some_and(|found| found >= self.oldest),
        }
    }

    /// The line of the program's own report that has its version.
    pub fn version(&self) -> Result<String> {
        self.version_at(self.path()?)
    }

    fn version_at(&self, path: &Path) -> Result<String> {
        // Workspaces run tools in a bare environment, where a version manager's shim may not work.
        let mut command = Command::new(path);
        crate::process::clear_environment(&mut command);
        let output = command.args(self.version_args).stdin(Stdio::null()).output()?;
        ensure!(output.status.success(), "{} did not report its version", path.display());
        let report = String::from_utf8_lossy(&output.stdout);
        let line = report.lines().find(|line| parse_version(line).is_some());
        Ok(line.or(report.lines().next()).unwrap_or_default().to_owned())
    }

    fn install(&self) -> Result<PathBuf> {
        let tools = cargo::project()?.target.join("tools");
        let prefix = tools.join(self.package.replace('=', "-"));
        fs::create_dir_all(&tools)?;
        let lock = File::create(tools.join("install.lock"))?;
        lock.lock().context("cannot lock the tools folder")?;

        // A conda prefix cannot be renamed into place, so a marker tells a whole one from a part.
        let marker = prefix.join(".installed");
        if !marker.exists() {
            self.create_prefix(&prefix)?;
            File::create(marker)?;
        }
        ["bin", "Library/bin"]
            .into_iter()
            .map(|folder| prefix.join(folder).join(executable(self.program)))
            .find(|path| path.is_file())
            .with_context(|| format!("{} holds no {}", prefix.display(), self.program))
    }

    /// Installs the program from conda-forge into the folder `prefix`, in place of what is there.
    pub fn create_prefix(&self, prefix: &Path) -> Result<()> {
        let Some(installer) = INSTALLERS.into_iter().flat_map(on_path).next() else {
            let (major, minor) = self.oldest;
            let version = self.exact.map_or(format!("{major}.{minor} or later"), str::to_owned);
            bail!(
                "{} {version} is needed. Put it on PATH or name it in {}; or \
                 install micromamba, mamba or conda, and {} is fetched from conda-forge for you",
                self.program,
                self.variable(),
                self.package,
            );
        };
        if prefix.exists() {
            fs::remove_dir_all(prefix)?;
        }
        // The test runner would swallow `eprintln!`, leaving a long download unexplained.
        writeln!(io::stderr(), "Installing {} into {}", self.package, prefix.display())?;
        let status = Command::new(&installer)
            .args(["create", "--yes", "--override-channels", "--channel", "conda-forge"])
            .args([OsStr::new("--prefix"), prefix.as_os_str(), OsStr::new(self.package)])
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .status()
            .with_context(|| format!("cannot run {}", installer.display()))?;
        ensure!(status.success(), "{} could not install {}", installer.display(), self.package);
        Ok(())
    }
}

pub(crate) fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders
        .into_iter()
        .filter_map(move |folder| path::absolute(folder.join(executable(program))).ok())
        .filter(|path| path.is_file())
}

fn parse_version(report: &str) -> Option<(u32, u32)> {
    report.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.');
        Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::{TOFU, Tool, parse_version};

    #[test]
    fn only_an_exact_tool_must_be_one_release() {
        let exact = Tool::new("tool", &["version"], (5, 8), "tool=5.8.1").exactly("v5.8.1");
        assert!(exact.accepts("v5.8.1"));
        assert!(["v5.8.0", "v5.8.10", "v5.9.0"].iter().all(|other| !exact.accepts(other)));
        assert!(TOFU.accepts("OpenTofu v1.12.0") && !TOFU.accepts("OpenTofu v1.10.0"));
    }

    #[test]
    fn versions_are_read_as_numbers() {
        assert_eq!(parse_version("Terraform v1.9.8"), Some((1, 9)));
        assert_eq!(parse_version("OpenTofu v1.11.0-rc1"), Some((1, 11)));
        assert_eq!(parse_version("k8s tool 15.4"), Some((15, 4)));
        assert_eq!(parse_version("no version here."), None);
    }
}
