//! The SDK and the harness, as git dependencies of a crate outside the workspace.
#![cfg(unix)]

mod scratch;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use interlock_test::{cargo, mentions};

use scratch::{Scratch, expect_acceptance, run};

fn package(folder: &Path, name: &str, dependencies: &str) -> Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src/lib.rs"), "")?;
    let package = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]");
    Ok(fs::write(folder.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependencies}"))?)
}

/// The copy as a git repository that Cargo has fetched. Dropping it clears Cargo's clone.
struct Repository<'a> {
    folder: &'a Path,
    url: String,
}

impl<'a> Repository<'a> {
    fn publish(scratch: &'a Scratch) -> Result<Self> {
        let folder = &scratch.checkout;
        package(&folder.join("bait"), "bait", "")?;
        let commit = ["-c", "user.name=Test", "-c", "user.email=test@invalid", "commit", "-mAll"];
        for args in [&["init"][..], &["add", "."], &commit] {
            let mut git = Command::new("git");
            // Neither the user's settings nor the repository of a surrounding git hook may apply.
            git.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
            git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder).args(args);
            run(git)?.success()?;
        }
        let repository = Self { folder, url: format!("file://{}", folder.display()) };

        // Offline, Cargo will not clone even a local repository. It clones this one for a
        // package that needs no registry, and the rest of the test stays offline.
        let fetcher = scratch.above.path().join("fetcher");
        package(&fetcher, "fetcher", &format!("bait = {{ git = {:?} }}", repository.url))?;
        scratch.cargo(&fetcher, &["fetch", "--config=net.offline=false"])?;
        Ok(repository)
    }

    fn forget(&self) -> Result<()> {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from).context("no CARGO_HOME")?;
        let name = self.folder.file_name().and_then(OsStr::to_str).context("no name")?;
        for cache in ["git/db", "git/checkouts"] {
            for entry in fs::read_dir(home.join(cache))? {
                let entry = entry?;
                if entry.file_name().to_string_lossy().starts_with(&format!("{name}-")) {
                    fs::remove_dir_all(entry.path())?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for Repository<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.forget() {
            eprintln!("Cargo's clone of {} is left behind: {error}", self.url);
        }
    }
}

#[test]
fn an_outside_crate_builds_and_tests_a_provider() -> Result<()> {
    let scratch = Scratch::new()?;
    let repository = Repository::publish(&scratch)?;
    let new = ["new", "far-away", "--outside", "../its folder", "--git", &repository.url];
    run(scratch.xtask(&scratch.checkout, &new)?)?.success()?;
    let outside = scratch.above.path().join("its folder");
    // From here on, only what git holds can serve.
    for folder in ["sdk", "proto", "tests"] {
        fs::remove_dir_all(scratch.checkout.join(folder))?;
    }

    scratch.reuse_libraries()?;
    let tests = scratch.cargo(&outside, &["test"])?;
    expect_acceptance(&tests)?;
    let from_git = |name| format!("{name} v{} ({}", env!("CARGO_PKG_VERSION"), repository.url);
    mentions(&tests.stderr, &[&from_git("interlock"), &from_git("interlock-test")])?;
    assert!(!tests.stderr.contains("warning"), "{tests}");
    scratch.cargo(&outside, &["fmt", "--check"])?;

    let mut docs = scratch.xtask(&outside, &["docs", "--check"])?;
    docs.env(cargo::PREBUILT, scratch.prebuilt("far-away")?);
    mentions(&run(docs)?.success()?.stderr, &["docs: 2 pages"])
}
