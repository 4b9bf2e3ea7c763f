//! Builds the providers of the Cargo workspace that holds the current directory.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use once_cell::sync::OnceCell;
use serde_json::Value;

use crate::tools::executable;

/// The variable that names a folder of prebuilt providers.
pub const PREBUILT: &str = "INTERLOCK_PROVIDERS";

const PREFIX: &str = "terraform-provider-";

/// Where the Cargo workspace lies.
#[derive(Debug)]
pub struct Project {
    /// The folder of the top `Cargo.toml`.
    pub root: PathBuf,
    /// The folder that Cargo builds in.
    pub target: PathBuf,
    /// Its members, by name.
    pub packages: Vec<Package>,
}

/// A member of the workspace.
#[derive(Debug)]
pub struct Package {
    /// The name in its `Cargo.toml`.
    pub name: String,
    /// The version there.
    pub version: String,
    /// The folder of that file.
    pub folder: PathBuf,
    /// The `<type>` of its `terraform-provider-<type>` binary, if it has one.
    pub provider: Option<String>,
    /// Its `[package.metadata]`.
    pub metadata: Value,
}

impl Package {
    fn parse(package: &Value) -> Option<Self> {
        let mut binaries = package["targets"].as_array()?.iter().filter(|t| t["kind"][0] == "bin");
        let provider = binaries.find_map(|binary| binary["name"].as_str()?.strip_prefix(PREFIX));
        Some(Self {
            name: package["name"].as_str()?.into(),
            version: package["version"].as_str()?.into(),
            folder: Path::new(package["manifest_path"].as_str()?).parent()?.into(),
            provider: provider.map(Into::into),
            metadata: package["metadata"].clone(),
        })
    }
}

/// The workspace that holds the current directory.
pub fn project() -> Result<&'static Project> {
    static PROJECT: OnceCell<Project> = OnceCell::new();
    PROJECT.get_or_try_init(|| {
        let json = stdout(command().args(["metadata", "--no-deps", "--format-version=1"]))?;
        let metadata: Value = serde_json::from_str(&json)?;
        let path = |key: &str| {
            let text = metadata[key].as_str();
            text.map(PathBuf::from).with_context(|| format!("cargo metadata gave no {key}"))
        };
        let packages = metadata["packages"].as_array().into_iter().flatten().map(Package::parse);
        let mut packages: Vec<_> =
            packages.collect::<Option<_>>().context("cargo metadata gave an unreadable package")?;
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Project { root: path("workspace_root")?, target: path("target_directory")?, packages })
    })
}

/// A `cargo` command that sees the same environment as one typed in a shell.
pub fn command() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Build scripts watch these, so passing on our own would make them rebuild on every switch.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// A set of provider executables.
#[derive(Debug)]
pub struct Providers(Source);

#[derive(Debug)]
enum Source {
    Folder(PathBuf),
    Built(BTreeMap<String, PathBuf>),
}

impl Providers {
    /// The `terraform-provider-<type>` files in `folder`.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        Ok(Self(Source::Folder(path::absolute(folder)?)))
    }

    /// What `cargo build <args>` makes, unless [`PREBUILT`] names a folder to use instead.
    pub fn build(args: &[impl AsRef<str>]) -> Result<Self> {
        if let Some(folder) = env::var_os(PREBUILT) {
            return Self::in_folder(Path::new(&folder)).context(PREBUILT);
        }
        let mut build = command();
        build.args(["build", "--message-format=json-render-diagnostics"]);
        let messages = stdout(build.args(args.iter().map(AsRef::as_ref)))?;
        Ok(Self(Source::Built(messages.lines().filter_map(built_program).collect())))
    }

    /// Every provider of the workspace, built once per process in this program's own profile.
    pub fn for_tests() -> Result<&'static Self> {
        // A failure is kept too, or every test would repeat the same broken build.
        static BUILT: OnceCell<Result<Providers>> = OnceCell::new();
        let profile = if cfg!(debug_assertions) { "--profile=dev" } else { "--profile=release" };
        // `--tests` unifies features as `cargo test --workspace` does, so nothing compiles twice.
        BUILT
            .get_or_init(|| Self::build(&["--workspace", "--bins", "--tests", profile]))
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
    }

    /// The executable of the provider `name`, if the set has it.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.program(&format!("{PREFIX}{name}"))
    }

    /// The executable `name`, provider or not, if the set has it.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        match &self.0 {
            Source::Folder(folder) => Some(folder.join(executable(name))).filter(|p| p.is_file()),
            Source::Built(built) => built.get(name).cloned(),
        }
    }

    /// The executable of the provider `name`.
    pub fn get(&self, name: &str) -> Result<PathBuf> {
        self.expect_program(&format!("{PREFIX}{name}"))
    }

    fn expect_program(&self, name: &str) -> Result<PathBuf> {
        self.program(name).with_context(|| match &self.0 {
            Source::Folder(folder) => format!("{} holds no {name}", folder.display()),
            Source::Built(_) => format!("cargo built no binary named {name}"),
        })
    }
}

/// The executable of the provider `name`, found as [`program`] finds it.
pub fn provider(name: &str) -> Result<PathBuf> {
    program(&format!("{PREFIX}{name}"))
}

/// The executable `name`: from the [`PREBUILT`] folder if one is named, else the one that Cargo
/// built for the running test. Only a binary of another package makes this build the workspace.
pub fn program(name: &str) -> Result<PathBuf> {
    if let (None, Some(own)) = (env::var_os(PREBUILT), env::var_os(format!("CARGO_BIN_EXE_{name}")))
    {
        return Ok(own.into());
    }
    Providers::for_tests()?.expect_program(name)
}

/// The file name that the CLIs expect of the provider `name`.
pub fn file_name(name: &str) -> String {
    executable(&format!("{PREFIX}{name}"))
}

fn built_program(message: &str) -> Option<(String, PathBuf)> {
    let message: Value = serde_json::from_str(message).ok()?;
    let name = message["target"]["name"].as_str()?;
    let path = message["executable"].as_str().filter(|_| message["profile"]["test"] == false)?;
    Some((name.to_owned(), path.into()))
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
    ensure!(output.status.success(), "`cargo {}` failed", args.join(" "));
    Ok(String::from_utf8(output.stdout)?)
}
