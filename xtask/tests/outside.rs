//! The SDK, the harness and the tasks, as git dependencies of a crate outside the workspace.
#![cfg(unix)]

mod scratch;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use interlock_test::{Cli, Workspace, cargo, mentions, mirror};
use serde_json::Value;

use scratch::{Scratch, expect_acceptance, run};

const ADDRESS: &str = "example.com/acme/thing";
const VERSION: &str = "2.3.4";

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
fn an_outside_crate_tests_documents_installs_and_releases_itself() -> Result<()> {
    let scratch = Scratch::new()?;
    let repository = Repository::publish(&scratch)?;
    let url = &repository.url;
    let new = ["new", "thing", "--address", ADDRESS, "--outside", "../its folder", "--git", url];
    run(scratch.xtask(&scratch.checkout, &new)?)?.success()?;
    let outside = scratch.above.path().join("its folder");
    let manifest = fs::read_to_string(outside.join("Cargo.toml"))?;
    fs::write(outside.join("Cargo.toml"), manifest.replacen("0.1.0", VERSION, 1))?;
    fs::write(outside.join("LICENSE"), "The author's terms.")?;
    assert!(outside.join(".github/workflows/release.yml").is_file());
    mentions(&fs::read_to_string(outside.join("README.md"))?, &[ADDRESS])?;
    // From here on, only what git holds can serve.
    for folder in ["sdk", "proto", "tests", "xtask"] {
        fs::remove_dir_all(scratch.checkout.join(folder))?;
    }

    scratch.reuse_libraries()?;
    let tests = scratch.cargo(&outside, &["test"])?;
    expect_acceptance(&tests)?;
    let from_git = |name| format!("{name} v{} ({url}", env!("CARGO_PKG_VERSION"));
    mentions(&tests.stderr, &[&from_git("interlock"), &from_git("interlock-test")])?;
    assert!(!tests.stderr.contains("warning"), "{tests}");
    scratch.cargo(&outside, &["fmt", "--check", "--package=interlock-thing", "--package=xtask"])?;

    // The program that was just tested stands in for an optimised one, which takes minutes.
    let prebuilt = scratch.prebuilt("thing")?;
    let home = scratch.above.path().join("home");
    let xtask = |args: &[&str]| {
        let mut command = scratch.prepared(cargo::command(), &outside, &["xtask"])?;
        command.args(args).env(cargo::PREBUILT, &prebuilt).env("HOME", &home);
        command.env_remove("XDG_CONFIG_HOME").env_remove("TF_CLI_CONFIG_FILE");
        run(command)?.success()
    };
    xtask(&["docs", "--check"])?;
    fs::remove_dir_all(outside.join("docs"))?;
    xtask(&["docs"])?;

    let required = xtask(&["install"])?.stdout;
    let programs = scratch.above.path().join("programs");
    fs::create_dir(&programs)?;
    std::os::unix::fs::symlink(&prebuilt, programs.join(mirror::platform()))?;
    let settings = xtask(&["dist", "--from=../programs"])?.stdout;
    let dist = scratch.target.path().join("dist");
    assert!(dist.join("repository/thing/docs/data-sources/item.md").is_file());
    assert!(dist.join("registry/thing/terraform-provider-thing_2.3.4_SHA256SUMS").is_file());
    let listing = fs::read(dist.join("mirror").join(ADDRESS).join("2.3.4.json"))?;
    let listing: Value = serde_json::from_slice(&listing)?;
    let hash = listing["archives"][mirror::platform()]["hashes"][0].as_str().context("no hash")?;

    // Without the `direct` block, so that no mistake can reach a registry.
    let (mirrors, _) = settings.split_once("  direct {").context("no direct block")?;
    for cli in Cli::ALL {
        let mut released = Workspace::empty(cli)?;
        released.write("settings.tfrc", format!("{mirrors}}}\n"))?;
        released.env("TF_CLI_CONFIG_FILE", released.path("settings.tfrc"));
        released.copy_from(&outside.join("examples/provider"))?;
        mentions(&init(&released)?, &[hash])?;
        let package = mirror::entry(Path::new(".terraform/providers"), ADDRESS, VERSION);
        assert_eq!(released.read(package.with_file_name("LICENSE"))?, "The author's terms.");

        let mut installed = Workspace::empty(cli)?;
        installed.env("HOME", &home).env_remove("TF_CLI_CONFIG_FILE").config(&required)?;
        init(&installed)?;
    }

    // Its own `new` finds the templates in Cargo's clone.
    xtask(&["new", "another", "--outside=../another", "--git", url])?;
    assert!(scratch.above.path().join("another/xtask/Cargo.toml").is_file());
    Ok(())
}

/// Installs and starts the provider, and gives the lock file.
fn init(ws: &Workspace) -> Result<String> {
    let schemas = ws.schemas()?;
    assert!(schemas["provider_schemas"][ADDRESS]["resource_schemas"]["thing_item"].is_object());
    let lock = ws.read(".terraform.lock.hcl")?;
    mentions(&lock, &[ADDRESS, &format!("\"{VERSION}\"")])?;
    Ok(lock)
}
