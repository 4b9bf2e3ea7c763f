//! Small runs of `cargo xtask bench`, on the providers that the test suite has built.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use interlock_test::cargo::{self, Providers};
use interlock_test::{DEADLINE, Output, Running, mentions};

fn run(args: &[&str]) -> Result<Output> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_interlock-bench"));
    command.args(args).env(cargo::PREBUILT, ipam.parent().context("no folder")?);
    Running::start(command, DEADLINE)?.wait()
}

/// `bench` with its results in `out`, and our own providers as their peers.
fn bench(out: &Path, args: &[&str]) -> Result<Output> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let peers = format!("--peers={}", ipam.parent().context("no folder")?.display());
    run(&[&[peers.as_str(), &format!("--out={}", out.display())], args].concat())
}

#[test]
fn the_benchmark_reports_every_contender_and_can_resume_and_redraw() -> Result<()> {
    const ROW: &[&str] = &["ipam", "--only=plan, 1 ", "--cli=tofu", "--rounds=1"];
    let out = tempfile::tempdir()?;
    let (out, page) = (out.path(), out.path().join("benchmarks.md"));
    let tables = bench(out, ROW)?.success()?.stdout;
    mentions(&tables, &["| floor |", "| Interlock |", "| upstream |", " MB |", "OpenTofu v"])?;
    let written = fs::read_to_string(&page)?;
    mentions(&written, &["# Benchmarks", "| Plan, 1 resource (OpenTofu, 1 run) |"])?;

    let resumed = bench(out, &[ROW, &["--resume"]].concat())?.success()?;
    mentions(&resumed.stderr, &["saved already"])?;
    assert_eq!(resumed.stdout, tables);
    let smaller = bench(out, &[ROW, &["--resume", "--shrink=2"]].concat())?.failure()?;
    mentions(&smaller.stderr, &["--shrink=1", "run without --resume"])?;

    fs::remove_file(&page)?;
    let refused = bench(out, &["--redraw", "--write", "--allow-gaps"])?.failure()?;
    mentions(&refused.stderr, &["partial run", "ipam: plan, 1 resource, under Terraform"])?;
    assert_eq!(fs::read_to_string(page)?, written);
    Ok(())
}

#[test]
fn a_run_unfit_for_the_manual_is_refused_before_it_starts() -> Result<()> {
    let out = tempfile::tempdir()?;
    for (args, complaint) in [
        (["--write", "ipam"], "partial run"),
        (["--write", "--shrink=100"], "without --shrink"),
        (["--write", "--rounds=1"], "may be unoptimised"),
    ] {
        mentions(&bench(out.path(), &args)?.failure()?.stderr, &[complaint])?;
    }
    assert_eq!(fs::read_dir(&out)?.count(), 0);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_meter_does_not_charge_a_program_with_its_own_memory() -> Result<()> {
    let log = tempfile::NamedTempFile::new()?;
    run(&["meter", log.path().to_str().context("no name")?, "true"])?.success()?;
    let usage: serde_json::Value = serde_json::from_slice(&fs::read(log)?)?;
    let peak = usage["peak_mb"].as_f64().context("no peak")?;
    assert!(peak > 0.0 && peak < 6.0, "`true` took {peak} MB");
    Ok(())
}
