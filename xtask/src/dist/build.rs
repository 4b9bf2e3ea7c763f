//! Compiles the providers for each platform, with no trace of where that was done.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;

use super::layout::program_stem;
use super::platform::Platform;

/// Leaves the programs in `folder/<platform>/`.
pub fn run(names: &[&str], platforms: &[&Platform], build_std: bool, folder: &Path) -> Result<()> {
    let sysroot = sysroot()?;
    for platform in platforms {
        check_toolchain(platform, &sysroot, build_std)?;
    }
    let project = cargo::project()?;
    // The crates' folders must exist to be remapped.
    let fetched = cargo::command().args(["fetch", "--locked"]).status();
    ensure!(fetched.context("cannot run cargo")?.success(), "`cargo fetch --locked` failed");
    let remapped = remapped_paths(&sysroot)?;
    for platform in platforms {
        let mut build = cargo::command();
        build.arg(if needs_zig(platform) { "zigbuild" } else { "build" });
        build.args(["--release", "--locked", "--target", platform.triple]);
        build.args(names.iter().map(|name| format!("--package=interlock-{name}")));
        let mut flags = remapped.clone();
        if needs_zig(platform) && !platform.is_apple() {
            // Zig brings the C runtime, which a standard library built from source lacks.
            flags.push("-Clink-self-contained=no".to_owned());
        }
        // This variable outranks every other source of flags, so the user's cannot slip in.
        build.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        if build_std {
            build.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
        }
        let status = build.current_dir(&project.root).status().context("cannot run cargo")?;
        ensure!(status.success(), "the build for {} failed", platform.name);

        let built = project.target.join(platform.triple).join("release");
        let kept = folder.join(platform.name);
        fs::create_dir_all(&kept)?;
        for name in names {
            let file = platform.executable(&program_stem(name));
            fs::copy(built.join(&file), kept.join(&file))
                .with_context(|| format!("cannot copy {file} to {}", kept.display()))?;
        }
    }
    Ok(())
}

/// Zig is the C compiler and linker, except where a Mac builds for a Mac.
fn needs_zig(platform: &Platform) -> bool {
    !(platform.is_apple() && cfg!(target_os = "macos"))
}

/// Names all that is missing, before the first of several long builds.
fn check_toolchain(platform: &Platform, sysroot: &Path, build_std: bool) -> Result<()> {
    let rustlib = sysroot.join("lib/rustlib");
    let mut missing = Vec::new();
    if build_std && !rustlib.join("src/rust/library").is_dir() {
        missing.push("the standard library's source: `rustup component add rust-src`".to_owned());
    }
    if !build_std && !rustlib.join(platform.triple).is_dir() {
        let triple = platform.triple;
        missing.push(format!("the standard library: `rustup target add {triple}`, or --build-std"));
    }
    if needs_zig(platform) {
        if !succeeds(cargo::command().args(["zigbuild", "--help"])) {
            missing.push("cargo-zigbuild: `cargo install --locked cargo-zigbuild`".to_owned());
        }
        if !succeeds(Command::new("zig").arg("version")) {
            missing.push("zig 0.15 on PATH, from ziglang.org or conda-forge".to_owned());
        }
        if platform.is_apple() && env::var_os("SDKROOT").is_none() {
            missing.push("Apple's SDK: build on a Mac, or name the SDK in SDKROOT".to_owned());
        }
    }
    ensure!(missing.is_empty(), "{} needs:\n- {}", platform.name, missing.join("\n- "));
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

fn sysroot() -> Result<PathBuf> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let output = rustc.args(["--print", "sysroot"]).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "`rustc --print sysroot` failed");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}
