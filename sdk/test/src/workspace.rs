//! A throwaway working directory, cut off from the user's settings and from every registry.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::cleanup::Inputs;
use crate::{Cleanup, Cli, DEADLINE, Output, Running, cargo, mirror, process};

const REQUIREMENTS: &str = "required_providers.tf";

/// One root module under one CLI. Dropping it [destroys its objects](Cleanup) and deletes its
/// files.
#[derive(Debug)]
pub struct Workspace {
    cli: Cli,
    /// Deletes the files when it is dropped. It is `None` once they are kept or handed over.
    pub(crate) root: Option<TempDir>,
    dir: PathBuf,
    required: Vec<(String, String)>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    deadline: Duration,
    initialised: AtomicBool,
    pub(crate) cleanup: Cleanup,
    /// The inputs of the last successful apply.
    pub(crate) applied: Mutex<Option<Inputs>>,
}

impl Workspace {
    /// A workspace that requires the named providers, which [`cargo::provider`] finds.
    pub fn new(cli: Cli, providers: &[&str]) -> Result<Self> {
        let mut ws = Self::empty(cli)?;
        for name in providers {
            ws.provider(name, &mirror::address(name), &cargo::provider(name)?)?;
        }
        Ok(ws)
    }

    /// A workspace with no providers yet.
    pub fn empty(cli: Cli) -> Result<Self> {
        // Plugins put their sockets here, and a socket's path has room for about 100 bytes.
        let parent = if cfg!(unix) { "/tmp".into() } else { std::env::temp_dir() };
        let root = tempfile::Builder::new().prefix("il").tempdir_in(parent)?;
        let [dir, home, tmp, mirror] =
            ["work", "home", "tmp", "mirror"].map(|n| root.path().join(n));
        for folder in [&dir, &home, &tmp, &mirror] {
            fs::create_dir(folder)?;
        }
        let settings = root.path().join("cli.tfrc");
        let path = serde_json::to_string(&mirror)?;
        let only_mirror = format!(
            "provider_installation {{\n  filesystem_mirror {{\n    path = {path}\n  }}\n}}\n"
        );
        fs::write(&settings, only_mirror)?;

        let mut ws = Self {
            cli,
            root: Some(root),
            dir,
            required: Vec::new(),
            env: BTreeMap::new(),
            deadline: DEADLINE,
            initialised: AtomicBool::new(false),
            cleanup: Cleanup::from_environment()?,
            applied: Mutex::default(),
        };
        ws.env("HOME", &home).env("APPDATA", &home).env("TMPDIR", &tmp).env("TMP", &tmp);
        ws.env("TF_CLI_CONFIG_FILE", settings).env("TF_CLI_ARGS", "-no-color");
        ws.env("TF_INPUT", "0").env("TF_IN_AUTOMATION", "1");
        Ok(ws)
    }

    /// Makes `binary` installable as `address` (`host/namespace/type`).
    pub fn mirror(&self, address: &str, binary: &Path) -> Result<()> {
        let entry = mirror::entry(&self.beside("mirror"), address, "1.0.0");
        create_parent(&entry)?;
        // Copying onto an earlier link would overwrite the file that it links to.
        if entry.exists() {
            fs::remove_file(&entry)?;
        }
        // Not a symlink: a rebuild during the test would then break the lock file's checksum.
        let binary = fs::canonicalize(binary).with_context(|| binary.display().to_string())?;
        fs::hard_link(&binary, &entry).or_else(|_| fs::copy(&binary, &entry).map(drop))?;
        self.initialised.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// Mirrors `binary` as `address`, and requires it under the local name `name`.
    pub fn provider(&mut self, name: &str, address: &str, binary: &Path) -> Result<()> {
        self.mirror(address, binary)?;
        self.required.push((name.to_owned(), address.to_owned()));
        Ok(fs::write(self.path(REQUIREMENTS), mirror::required_providers(&self.required))?)
    }

    /// The CLI that this workspace runs.
    pub fn cli(&self) -> Cli {
        self.cli
    }

    /// The working directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The absolute path of `name` in the working directory.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.join(name)
    }

    /// Replaces `main.tf`.
    pub fn config(&self, hcl: impl AsRef<str>) -> Result<()> {
        self.write("main.tf", hcl.as_ref())
    }

    /// Writes a file, with its folders. A root `.tf` file that has `required_providers` takes the
    /// place of the generated block, since a module may have only one.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        let declares = path.parent() == Some(self.dir())
            && path.extension() == Some(OsStr::new("tf"))
            && String::from_utf8_lossy(contents.as_ref()).contains("required_providers");
        if declares {
            fs::write(self.path(REQUIREMENTS), "")?;
            self.initialised.store(false, Ordering::Relaxed);
        }
        create_parent(&path)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Reads a text file.
    pub fn read(&self, name: impl AsRef<Path>) -> Result<String> {
        let path = self.path(name);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Sets a variable for later commands.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Unsets a variable for later commands.
    pub fn env_remove(&mut self, name: &str) -> &mut Self {
        self.env.remove(OsStr::new(name));
        self
    }

    /// Replaces [`DEADLINE`] for later commands.
    pub fn deadline(&mut self, deadline: Duration) -> &mut Self {
        self.deadline = deadline;
        self
    }

    /// Runs later commands under `TF_LOG=trace`, for [`Self::trace_log`].
    pub fn trace(&mut self) -> &mut Self {
        let log = self.trace_path();
        self.env("TF_LOG", "trace").env("TF_LOG_PATH", log)
    }

    /// All that the CLI and its providers have logged since [`Self::trace`].
    pub fn trace_log(&self) -> Result<String> {
        self.read(self.trace_path())
    }

    /// Runs `init`. Other commands do so when needed, except after a module call is added.
    pub fn init(&self) -> Result<()> {
        self.start(&["init"])?.wait()?.success()?;
        self.initialised.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Starts the CLI with `args`, in a process group of its own.
    pub fn spawn(&self, args: &[&str]) -> Result<Running> {
        if !self.initialised.load(Ordering::Relaxed) {
            self.init()?;
        }
        self.start(args)
    }

    /// Runs the CLI with `args` and no `init` before it, whether it succeeds or not.
    pub fn run_without_init(&self, args: &[&str]) -> Result<Output> {
        self.start(args)?.wait()
    }

    /// Runs the CLI's `subcommand` on a terminal of its own, at which `line` is typed.
    #[cfg(target_os = "linux")]
    pub fn run_in_terminal(&self, subcommand: &str, line: &str) -> Result<Output> {
        self.init()?;
        let mut command = Command::new("sh");
        process::clear_environment(&mut command);
        command.args([
            "-c",
            r#"echo "$LINE" | script --quiet --command '"$CLI" "$SUBCOMMAND"' /dev/null"#,
        ]);
        command.env("LINE", line).env("CLI", self.cli.tool().path()?).env("SUBCOMMAND", subcommand);
        command.current_dir(&self.dir).envs(&self.env);
        Running::start(command, self.deadline)?.wait()
    }

    /// Runs another program in the working directory, with the CLI's environment.
    pub fn run_program(&self, program: &Path, args: &[&str]) -> Result<Output> {
        self.start_program(program, args)?.wait()
    }

    /// Deletes the CLI's data folder, which a fresh checkout lacks.
    pub fn lose_data_folder(&self) -> Result<()> {
        self.initialised.store(false, Ordering::Relaxed);
        Ok(fs::remove_dir_all(self.path(".terraform"))?)
    }

    fn start(&self, args: &[&str]) -> Result<Running> {
        self.start_program(self.cli.tool().path()?, args)
    }

    fn start_program(&self, program: &Path, args: &[&str]) -> Result<Running> {
        let mut command = Command::new(program);
        process::clear_environment(&mut command);
        command.args(args).current_dir(&self.dir).envs(&self.env);
        Running::start(command, self.deadline)
    }

    fn trace_path(&self) -> PathBuf {
        self.beside("trace.log")
    }

    /// The path of `name` beside the working directory, where the CLI does not look.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.dir.with_file_name(name)
    }

    /// Gives the files to another handle, which outlives this one.
    pub(crate) fn hand_over(&mut self) -> Self {
        Self {
            cli: self.cli,
            root: self.root.take(),
            dir: self.dir.clone(),
            required: self.required.clone(),
            env: self.env.clone(),
            deadline: self.deadline,
            initialised: AtomicBool::new(*self.initialised.get_mut()),
            cleanup: self.cleanup,
            applied: Mutex::new(self.applied.get_mut().take()),
        }
    }
}

fn create_parent(path: &Path) -> Result<()> {
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}
