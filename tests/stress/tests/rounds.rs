//! Short seeded rounds of `cargo xtask stress`.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Output, Running, mentions};

/// Longer than the command's own limit on a run, which says more.
const DEADLINE: Duration = Duration::from_secs(1200);

fn stress(providers: &Path, args: &str) -> Result<Output> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_interlock-stress"));
    command.args(args.split(' ')).env(cargo::PREBUILT, providers);
    Running::start(command, DEADLINE)?.wait()
}

#[test]
fn every_provider_survives_a_round_under_each_cli() -> Result<()> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let output = stress(
        ipam.parent().context("no folder")?,
        "--seed 202 --rounds 2 --items 4 --only faults",
    )?;
    let report = output.success()?.stdout;
    let faults: Vec<_> = report.lines().filter(|line| line.starts_with("  faults:")).collect();
    assert_eq!(faults.len(), 5, "{report}");
    let some_fired = |line: &&str| line.contains(|digit| ('1'..='9').contains(&digit));
    assert!(faults.iter().all(some_fired), "{report}");
    mentions(&report, &["Every check passed"])
}

#[test]
fn every_provider_finishes_killed_runs() -> Result<()> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let arguments = "--seed 201 --rounds 1 --items 6 --only kills";
    let report = stress(ipam.parent().context("no folder")?, arguments)?.success()?.stdout;
    assert_eq!(report.matches(", 1 renames, ").count(), 5, "{report}");
    mentions(&report, &["Kill", "Every check passed"])
}

#[test]
fn a_provider_that_leaks_fails_with_a_way_to_repeat_it() -> Result<()> {
    // The real provider, behind a script that logs the database's password.
    let (real, folder) = (Providers::for_tests()?.get("ipam")?, tempfile::tempdir()?);
    let script = folder.path().join(cargo::file_name("ipam"));
    let leak = "grep postgres_url provider.tf >&2";
    fs::write(&script, format!("#!/bin/sh\n{leak}\nexec '{}' \"$@\"\n", real.display()))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;

    let report = stress(folder.path(), "ipam --seed 2 --rounds 1 --items 1")?.failure()?.stdout;
    let repeat =
        "cargo xtask stress ipam --seed 2 --rounds 1 --items 1 --cli terraform --only faults";
    mentions(&report, &["FAILED in round 1, seed 2", "secret: ", "is shown after", repeat])?;
    let kept =
        report.lines().find_map(|line| line.strip_prefix("  Kept: ")).context("no folder")?;
    for name in ["main.tf", "run-01.trace.log", "service.json"] {
        assert!(Path::new(kept).join(name).is_file(), "{kept} lacks {name}");
    }
    Ok(fs::remove_dir_all(kept)?)
}
