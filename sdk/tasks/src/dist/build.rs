//! Compiles the providers for each platform, with no trace of where that was done.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;

use super::toolchain::{self, Toolchain};
use crate::Provider;

/// A program of the workspace.
pub struct Program {
    /// The name of its package.
    pub package: String,
    /// The name of its binary.
    pub binary: String,
}

impl From<&Provider> for Program {
    fn from(provider: &Provider) -> Self {
        Self { package: provider.package.name.clone(), binary: provider.binary() }
    }
}

/// Leaves the programs in `folder/<platform>/`.
pub fn run(programs: &[Program], toolchains: &[Toolchain], folder: &Path) -> Result<()> {
    let project = cargo::project()?;
    // The crates' folders must exist to be remapped.
    let fetched = cargo::command().args(["fetch", "--locked"]).status();
    ensure!(fetched.context("cannot run cargo")?.success(), "`cargo fetch --locked` failed");
    let remapped = remapped_paths(&toolchain::sysroot()?)?;
    for toolchain in toolchains {
        let platform = toolchain.platform;
        let mut build = toolchain.command(remapped.clone());
        build.args(programs.iter().map(|program| format!("--package={}", program.package)));
        let status = build.current_dir(&project.root).status().context("cannot run cargo")?;
        ensure!(status.success(), "the build for {} failed", platform.name);

        let built = project.target.join(&toolchain.triple).join("release");
        let kept = folder.join(platform.name);
        fs::create_dir_all(&kept)?;
        for program in programs {
            let file = platform.executable(&program.binary);
            fs::copy(built.join(&file), kept.join(&file))
                .with_context(|| format!("cannot copy {file} to {}", kept.display()))?;
        }
    }
    Ok(())
}

/// Panic messages hold source paths. The last match wins, so inner folders come after outer ones.
fn remapped_paths(sysroot: &Path) -> Result<Vec<String>> {
    let project = cargo::project()?;
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("cannot find Cargo's folder; set CARGO_HOME")?;
    let mut folders = vec![
        (project.root.clone(), "/interlock"),
        (project.target.clone(), "/target"),
        (sysroot.to_owned(), "/rust"),
    ];
    // Each registry's folder is named after its address, which a company's proxy changes.
    let registries = fs::read_dir(cargo_home.join("registry/src")).into_iter().flatten().flatten();
    folders.extend(registries.map(|registry| (registry.path(), "/crates")));
    folders.push((cargo_home, "/cargo"));
    folders.sort();
    let flag = |(from, to): (PathBuf, _)| format!("--remap-path-prefix={}={to}", from.display());
    Ok(folders.into_iter().map(flag).collect())
}
