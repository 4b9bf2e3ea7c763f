//! `cargo xtask new`, in a copy of the workspace.
#![cfg(unix)]

mod scratch;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use interlock_test::cargo::{self, Providers};
use interlock_test::{Output, mentions, mirror};

use scratch::{Scratch, expect_acceptance, run};

/// As long as a name may be, so that a line that would need wrapping shows.
const NAME: &str = "my-2nd-cloud-with-a-lengthy-name";

fn new(scratch: &Scratch, args: &[&str]) -> Result<Output> {
    run(scratch.xtask(&scratch.checkout, &[&["new"], args].concat())?)
}

/// Every file and folder under `path`.
fn contents(path: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    if !path.is_dir() {
        return Ok([(path.into(), fs::read(path)?)].into());
    }
    let mut found = BTreeMap::from([(path.into(), Vec::new())]);
    for entry in fs::read_dir(path)? {
        found.extend(contents(&entry?.path())?);
    }
    Ok(found)
}

fn expect_refusal(scratch: &Scratch, args: &[&str], phrase: &str) -> Result<()> {
    let before = contents(scratch.above.path())?;
    let output = new(scratch, args)?;
    assert!(!output.status.success(), "{output}");
    assert!(contents(scratch.above.path())? == before, "{args:?} left something behind");
    mentions(&output.stderr, &[phrase])
}

#[test]
fn a_new_provider_passes_its_checks_and_every_command_finds_it() -> Result<()> {
    let (others, scratch) = (Providers::for_tests()?, Scratch::new()?);
    let root = &scratch.checkout;
    new(&scratch, &[NAME])?.success()?;
    expect_refusal(&scratch, &[NAME], "is taken by")?;
    scratch.cargo(root, &["fmt", "--check", "--package", &format!("interlock-{NAME}")])?;

    // Only the new provider's tests are to run, and every provider has some of the same name.
    let tests = root.join("providers").join(NAME).join("tests");
    fs::rename(tests.join("acceptance"), tests.join("scaffolded"))?;
    scratch.reuse_libraries()?;
    let tests = scratch.cargo(root, &["test", "--workspace", "--locked", "--test=scaffolded"])?;
    expect_acceptance(&tests)?;
    assert!(!tests.stderr.contains("warning"), "{tests}");

    let prebuilt = scratch.prebuilt(NAME)?;
    for name in cargo::project()?.packages.iter().filter_map(|package| package.provider.as_ref()) {
        std::os::unix::fs::symlink(others.get(name)?, prebuilt.join(cargo::file_name(name)))?;
    }
    let home = scratch.target.path().join("home");
    let xtask = |args: &[&str]| {
        let mut command = scratch.xtask(root, args)?;
        command.env(cargo::PREBUILT, &prebuilt);
        if args == ["install"] {
            command.env("HOME", &home).env_remove("XDG_CONFIG_HOME");
        }
        run(command)?.success()
    };
    mentions(&xtask(&["docs", "--check"])?.stderr, &[&format!("docs/{NAME}: ")])?;
    let readme = fs::read_to_string(root.join("providers").join(NAME).join("README.md"))?;
    mentions(&readme, &[&format!("(../../docs/{NAME}/index.md)")])?;
    let required = xtask(&["install"])?.stdout;
    assert!(required.contains(NAME) && !required.contains("sample"), "{required}");
    let plugins = home.join(".terraform.d/plugins");
    assert!(mirror::entry(&plugins, &mirror::address(NAME), env!("CARGO_PKG_VERSION")).is_file());

    fs::create_dir(root.join("programs"))?;
    std::os::unix::fs::symlink(&prebuilt, root.join("programs").join(mirror::platform()))?;
    let packed = xtask(&["dist", NAME, "--from=programs"])?;
    mentions(&packed.stderr, &[&format!("Packed terraform-provider-{NAME}_")])
}

#[test]
fn bad_input_is_refused_and_changes_nothing() -> Result<()> {
    let scratch = Scratch::new()?;
    for name in ["", "Acme", "my_cloud", "2nd", "a--b", "a-", "../up", "a b", "café"] {
        expect_refusal(&scratch, &[name], "use only a-z, 0-9 and single hyphens")?;
    }
    let url = "file:///nowhere";
    for (args, phrase) in [
        (&[format!("{NAME}s").as_str()][..], "at most 32"),
        (&["terraform"], "the CLIs reserve"),
        (&["terraform-provider-acme"], "the CLIs reserve"),
        (&["com1"], "Windows reserves"),
        (&["ipam"], "is taken by"),
        (&["http"], "is taken by"),
        (&["unused", "--address=acme/unused"], "HOST/NAMESPACE/TYPE"),
        (&["unused", "--address=example.com/acme/other"], "end it with /unused"),
        (&["tmc"], "providers/tmc exists"),
        (&["unused", "--outside=../unused"], "--git <URL>"),
        (&["unused", "--outside=../unused", "--git=git@host:path"], "a whole URL"),
        (&["unused", "--outside=providers/unused", "--git", url], "is in this checkout"),
    ] {
        expect_refusal(&scratch, args, phrase)?;
    }
    Ok(())
}

#[test]
fn a_failure_midway_leaves_nothing_behind() -> Result<()> {
    let scratch = Scratch::new()?;
    // The last file to be written is in the way.
    let mine = scratch.above.path().join("mine/xtask/src");
    fs::create_dir_all(&mine)?;
    fs::write(mine.join("main.rs"), "the user's own")?;
    expect_refusal(&scratch, &["unused", "--outside=../mine", "--git=file:///nowhere"], "main.rs")?;

    fs::write(scratch.checkout.join("Cargo.lock"), "<<<<<<< a conflict")?;
    expect_refusal(&scratch, &["unused"], "cannot add unused to Cargo.lock")
}
