//! Runs the real `kustomize` and `interlock-kustomize` on the same files, and compares them.
//!
//! ```no_run
//! use interlock_services::kustomize::Tree;
//!
//! let tree = Tree::with([("kustomization.yaml", "configMapGenerator: [{name: a}]")])?;
//! assert!(tree.compare(".", &[])?.built()?.contains("name: a-"));
//! # anyhow::Ok(())
//! ```

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use interlock_test::cargo;
use interlock_test::{DEADLINE, Output, Running, clear_environment};
use tempfile::TempDir;

use crate::tools;

/// Where the corpus is looked for, from the repository's root.
pub const CORPUS: &str = "../shared/kustomize-corpus/real.tar.xz";

/// One of the two programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// The real `kustomize`.
    Oracle,
    /// `interlock-kustomize`.
    Engine,
}

impl Program {
    /// The executable, installed or built if need be.
    pub fn path(self) -> Result<PathBuf> {
        match (self, env::var_os("INTERLOCK_ENGINE")) {
            (Self::Oracle, _) => Ok(tools::KUSTOMIZE.path()?.to_owned()),
            (Self::Engine, Some(path)) => Ok(path::absolute(path)?),
            (Self::Engine, None) => cargo::program("interlock-kustomize"),
        }
    }

    /// `build DIR FLAGS`, run in `root` with a bare environment whose HOME is `home`.
    pub fn command(self, root: &Path, home: &Path, dir: &str, flags: &[&str]) -> Result<Command> {
        let mut command = Command::new(self.path()?);
        clear_environment(&mut command);
        command.env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(root);
        command.args(["build", dir]).args(flags);
        Ok(command)
    }

    /// Runs [`Self::command`] with an empty HOME.
    pub fn build(self, root: &Path, dir: &str, flags: &[&str]) -> Result<Output> {
        let home = TempDir::new()?;
        Running::start(self.command(root, home.path(), dir, flags)?, DEADLINE)?.wait()
    }
}

/// What both programs made of a target.
#[derive(Debug)]
pub enum Agreed {
    /// Both printed this.
    Built(String),
    /// Both refused it.
    Refused {
        /// What kustomize said.
        oracle: String,
        /// What the engine said.
        engine: String,
    },
}

impl Agreed {
    /// Fails unless both printed the same bytes, or both refused. A crash of ours is no refusal.
    pub fn between(oracle: Output, engine: Output) -> Result<Self> {
        let crashed = !matches!(engine.status.code(), Some(0 | 1));
        ensure!(!crashed, "the engine crashed ({}): {}", engine.status, engine.stderr);
        match (oracle.status.success(), engine.status.success()) {
            (true, true) if oracle.stdout == engine.stdout => Ok(Self::Built(engine.stdout)),
            (true, true) => bail!(difference(&oracle.stdout, &engine.stdout)),
            (true, false) => bail!("only the engine refused: {}", engine.stderr.trim_end()),
            (false, true) => bail!("only kustomize refused: {}", oracle.stderr.trim_end()),
            (false, false) => Ok(Self::Refused { oracle: oracle.stderr, engine: engine.stderr }),
        }
    }

    /// The output. A refusal is an error.
    pub fn built(self) -> Result<String> {
        match self {
            Self::Built(text) => Ok(text),
            Self::Refused { oracle, engine } => bail!("both refused:\n{oracle}{engine}"),
        }
    }

    /// The engine's complaint. A build is an error.
    pub fn refused(self) -> Result<String> {
        match self {
            Self::Built(text) => bail!("both built it:\n{text}"),
            Self::Refused { engine, .. } => Ok(engine),
        }
    }
}

/// The lines around the first at which two outputs differ.
pub fn difference(oracle: &str, engine: &str) -> String {
    let same = oracle.split('\n').zip(engine.split('\n')).take_while(|(a, b)| a == b).count();
    let around = |text: &str| {
        text.split_inclusive('\n').skip(same.saturating_sub(4)).take(10).collect::<String>()
    };
    let (oracle, engine) = (around(oracle), around(engine));
    format!("line {} differs\n>>> kustomize\n{oracle}>>> engine\n{engine}", same + 1)
}

/// A temporary folder of files to build.
#[derive(Debug)]
pub struct Tree(TempDir);

impl Tree {
    /// A folder that holds `files`, as (relative path, content).
    pub fn with(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
    ) -> Result<Self> {
        let tree = Self(TempDir::with_prefix("kustomize-")?);
        files.into_iter().try_for_each(|(path, content)| tree.write(path, content))?;
        Ok(tree)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Adds or replaces a file, and makes its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().context("a file needs a name")?)?;
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Builds `dir` of this tree with one program.
    pub fn build(&self, program: Program, dir: &str, flags: &[&str]) -> Result<Output> {
        program.build(self.path(), dir, flags)
    }

    /// Builds `dir` of this tree with both programs, which must agree.
    pub fn compare(&self, dir: &str, flags: &[&str]) -> Result<Agreed> {
        let oracle = self.build(Program::Oracle, dir, flags)?;
        Agreed::between(oracle, self.build(Program::Engine, dir, flags)?)
    }

    /// Leaves the folder on disk.
    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }
}

/// Kustomizations from public repositories, unpacked under `target`.
#[derive(Debug)]
pub struct Corpus {
    /// The folder, whose name holds the archive's hash.
    pub root: PathBuf,
    /// The directories to build, from `root`.
    pub targets: Vec<String>,
}

impl Corpus {
    /// Unpacks the archive that `INTERLOCK_CORPUS` names, else [`CORPUS`] if it is there.
    pub fn find() -> Result<Option<Self>> {
        let project = cargo::project()?;
        let archive = match env::var_os("INTERLOCK_CORPUS") {
            Some(path) => PathBuf::from(path),
            None if project.root.join(CORPUS).exists() => project.root.join(CORPUS),
            None => return Ok(None),
        };
        let bytes =
            fs::read(&archive).with_context(|| format!("cannot read {}", archive.display()))?;
        let folder = project.target.join("kustomize-corpus");
        let root = folder.join(sha256(&bytes));
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("unpack.lock"))?;
        lock.lock().context("cannot lock the corpus folder")?;
        if !root.exists() {
            let partial = TempDir::new_in(&folder)?;
            let mut tar = Command::new("tar");
            tar.arg("-xf").arg(&archive).arg("-C").arg(partial.path());
            let output = Running::start(tar, DEADLINE)?.wait()?;
            ensure!(output.status.success(), "`{}` failed: {}", output.command, output.stderr);
            fs::rename(partial.keep(), &root)?;
        }
        let list = fs::read_to_string(root.join("targets.txt")).context("targets.txt")?;
        Ok(Some(Self { targets: list.lines().map(str::to_owned).collect(), root }))
    }
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Turns each `fn name() -> Result<()>` into the test `name::on_corpus`, which counts as ignored
/// where there is no [`Corpus`].
#[macro_export]
macro_rules! corpus_tests {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            $crate::ignore_without_corpus! {
                #[test]
                fn on_corpus() -> impl ::std::process::Termination {
                    super::$name()
                }
            }
        }
    )+};
}

// Only this crate sees `has_corpus`, so that the crates that users run need no build script.
#[cfg(has_corpus)]
#[doc(hidden)]
#[macro_export]
macro_rules! ignore_without_corpus {
    ($test:item) => {
        $test
    };
}

#[cfg(not(has_corpus))]
#[doc(hidden)]
#[macro_export]
macro_rules! ignore_without_corpus {
    ($test:item) => {
        #[ignore = "needs INTERLOCK_CORPUS"]
        $test
    };
}
