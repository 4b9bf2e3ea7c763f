//! Runs `xtask dist` on the providers that the test suite has built, and installs what it packs.

mod foreign;
#[cfg(target_os = "linux")]
mod https;
mod mirrors;
#[cfg(unix)]
mod own_crate;
mod packing;
#[cfg(target_os = "linux")]
mod registry;
mod upstream;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Cli, DEADLINE, Output, Running, Workspace, both_clis, mentions, mirror};
use serde_json::{Value, json};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LOCK_FILE: &str = ".terraform.lock.hcl";

/// Programs to pack and a place to pack them to, outside the checkout.
struct Dist(TempDir);

impl Dist {
    /// Starts with this machine's builds of `providers`.
    fn of(providers: &[&str]) -> Result<Self> {
        let dist = Self(tempfile::Builder::new().prefix("a release").tempdir()?);
        for name in providers {
            let program = fs::read(Providers::for_tests()?.get(name)?)?;
            dist.add(&mirror::platform(), &cargo::file_name(name), &program)?;
        }
        Ok(dist)
    }

    fn add(&self, platform: &str, file: &str, program: &[u8]) -> Result<()> {
        let folder = self.0.path().join("programs").join(platform);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(file), program)?)
    }

    fn out(&self) -> PathBuf {
        self.0.path().join("out")
    }

    fn mirror(&self, file: &str) -> PathBuf {
        self.out().join("mirror").join(mirror::address("ipam")).join(file)
    }

    /// An IPAM registry asset, by the end of its name.
    fn asset(&self, end: &str) -> PathBuf {
        self.out().join(format!("registry/ipam/terraform-provider-ipam_{VERSION}_{end}"))
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.arg("dist").args(args).arg("--from").arg(self.0.path().join("programs"));
        command.arg("--out").arg(self.out());
        command
    }

    fn pack(&self, args: &[&str]) -> Result<Output> {
        run(self.command(args))
    }

    /// The `h1:` and `zh:` hashes that the mirror lists for IPAM.
    fn hashes(&self, platform: &str) -> Result<[String; 2]> {
        let listing = read_json(&self.mirror(&format!("{VERSION}.json")))?;
        Ok(serde_json::from_value(listing["archives"][platform]["hashes"].clone())?)
    }
}

fn run(command: Command) -> Result<Output> {
    Running::start(command, DEADLINE)?.wait()
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| path.display().to_string())?)?)
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The IPAM example, under a CLI whose one source of providers is the block `method`.
fn example(cli: Cli, method: &str) -> Result<Workspace> {
    let mut ws = Workspace::empty(cli)?;
    let settings = ws.path("settings.tfrc");
    fs::write(&settings, format!("provider_installation {{\n{method}\n}}\n"))?;
    ws.env("TF_CLI_CONFIG_FILE", settings);
    ws.copy_from(&in_repository("examples/ipam/provider"))?;
    ws.copy_from(&in_repository("examples/ipam/resources/ipam_allocation"))?;
    Ok(ws)
}

fn apply_example(ws: &Workspace) -> Result<()> {
    ws.apply()?;
    assert_eq!(ws.state()?.string("ipam_allocation.office", "cidr")?, "10.0.0.0/22");
    ws.expect_no_changes()
}

#[cfg(target_os = "linux")]
#[test]
fn the_workflows_pass_actionlint() -> Result<()> {
    let mut actionlint = Command::new(interlock_services::tools::ACTIONLINT.path()?);
    for repository in [".", "sdk/tasks/templates/outside"] {
        for workflow in fs::read_dir(in_repository(repository).join(".github/workflows"))? {
            actionlint.arg(workflow?.path());
        }
    }
    assert!(actionlint.get_args().len() >= 2);
    run(actionlint)?.success().map(drop)
}
