//! A copy of the workspace, in which `xtask` and `cargo` may change what they like.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use interlock_test::{Cli, Output, Running, cargo};
use tempfile::TempDir;

/// Enough to build everything, should nothing be reusable.
const BUILD_DEADLINE: Duration = Duration::from_secs(20 * 60);

pub struct Scratch {
    /// The copy. Its name is unique on this machine.
    pub checkout: PathBuf,
    /// The folder above it, out of reach of the workspace's own Cargo settings.
    pub above: TempDir,
    /// On the file system of the workspace's target folder, for hard links.
    pub target: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let project = cargo::project()?;
        let above = tempfile::Builder::new().prefix("interlock-").tempdir()?;
        let checkout = above.path().join(above.path().file_name().context("no name")?);
        let left_out = [".git", "target"].map(|name| project.root.join(name));
        let is_source =
            |path: &Path| path != project.target && !left_out.iter().any(|other| other == path);
        copy_tree(&project.root, &checkout, &is_source)?;
        Ok(Self { checkout, above, target: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))? })
    }

    /// Starts the target folder off with the libraries that the workspace has compiled.
    pub fn reuse_libraries(&self) -> Result<()> {
        let (from, to) = (cargo::project()?.target.join("debug"), self.target.path().join("debug"));
        let is_library = |path: &Path| has_extension(path, &["rlib", "rmeta", "d", "so", "dylib"]);
        copy_tree(&from.join("deps"), &to.join("deps"), &is_library)?;
        copy_tree(&from.join("build"), &to.join("build"), &|_| true)?;
        copy_tree(&from.join(".fingerprint"), &to.join(".fingerprint"), &|_| true)
    }

    /// The `xtask` under test, in `folder`.
    pub fn xtask(&self, folder: &Path, args: &[&str]) -> Result<Command> {
        self.prepared(Command::new(env!("CARGO_BIN_EXE_xtask")), folder, args)
    }

    /// Runs `cargo` in `folder`. It must succeed.
    pub fn cargo(&self, folder: &Path, args: &[&str]) -> Result<Output> {
        run(self.prepared(cargo::command(), folder, args)?)?.success()
    }

    /// A folder for [`cargo::PREBUILT`] that holds the provider `name`, as built here.
    pub fn prebuilt(&self, name: &str) -> Result<PathBuf> {
        let (folder, file) = (self.target.path().join("prebuilt"), cargo::file_name(name));
        fs::create_dir(&folder)?;
        fs::hard_link(self.target.path().join("debug").join(&file), folder.join(file))?;
        Ok(folder)
    }

    /// `command` in `folder`, offline and with the scratch target folder.
    pub fn prepared(&self, mut command: Command, folder: &Path, args: &[&str]) -> Result<Command> {
        command.args(args).current_dir(folder);
        command.env("CARGO_TARGET_DIR", self.target.path()).env("CARGO_NET_OFFLINE", "true");
        // Cargo gave this process the workspace's value; `folder` must bring its own.
        command.env_remove("AWS_LC_SYS_NO_JITTER_ENTROPY");
        for cli in Cli::ALL {
            command.env(cli.tool().variable(), cli.tool().path()?);
        }
        Ok(command)
    }
}

pub fn run(command: Command) -> Result<Output> {
    Running::start(command, BUILD_DEADLINE)?.wait()
}

/// Fails unless the acceptance tests of a new provider ran and passed, under both CLIs.
pub fn expect_acceptance(output: &Output) -> Result<()> {
    let passed = |cli| format!("an_item_is_created_changed_replaced_and_destroyed::{cli} ... ok");
    let [terraform, tofu] = Cli::ALL.map(passed);
    interlock_test::mentions(&output.stdout, &[&terraform, &tofu])
}

/// Keeps modification times, by which Cargo tells what is fresh.
fn copy_tree(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).with_context(|| from.display().to_string())? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if !is_wanted(&from) {
            continue;
        }
        if from.is_dir() {
            copy_tree(&from, &to, is_wanted)?;
        } else if has_extension(&from, &["rlib", "rmeta"]) {
            // rustc replaces these whole. Other files are rewritten in place, so must be copies.
            fs::hard_link(&from, &to)?;
        } else {
            fs::copy(&from, &to).with_context(|| from.display().to_string())?;
            File::open(&to)?.set_modified(from.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| path.extension().is_some_and(|found| found == *extension))
}
