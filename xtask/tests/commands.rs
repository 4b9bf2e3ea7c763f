//! Runs the real `xtask` binary on the providers that the test suite has built.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Cli, DEADLINE, Output, Running, Workspace, both_clis, mentions};

const POOL: &str = r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#;

fn xtask(args: &[&str], env: &[(&str, &Path)]) -> Result<Output> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(args).env(cargo::PREBUILT, ipam.parent().context("no folder")?);
    for name in ["TF_CLI_CONFIG_FILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        command.env_remove(name);
    }
    command.envs(env.iter().copied());
    Running::start(command, DEADLINE)?.wait()
}

/// A workspace that, like a user's, finds providers through `home` alone.
fn user_workspace(cli: Cli, home: &Path) -> Result<Workspace> {
    let mut ws = Workspace::empty(cli)?;
    ws.env("HOME", home).env_remove("TF_CLI_CONFIG_FILE");
    ws.config(POOL)?;
    Ok(ws)
}

fn installed_providers_work_with_the_printed_lines(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let settings = home.path().join(".terraformrc");
    fs::write(&settings, "disable_checkpoint = true\n")?;
    xtask(&["install"], &[("HOME", home.path())])?.success()?;
    let again = xtask(&["install"], &[("HOME", home.path())])?.success()?;
    assert_eq!(fs::read_to_string(settings)?, "disable_checkpoint = true\n");

    let ws = user_workspace(cli, home.path())?;
    ws.write("versions.tf", again.stdout)?;
    ws.apply()?;
    ws.expect_no_changes()
}

fn install_does_not_hide_an_xdg_configuration(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let xdg = home.path().join("config");
    fs::create_dir_all(xdg.join("opentofu"))?;
    let output = xtask(&["install"], &[("HOME", home.path()), ("XDG_CONFIG_HOME", &xdg)])?;
    assert!(!home.path().join(".terraform.d").exists());

    let mut ws = user_workspace(cli, home.path())?;
    ws.env("XDG_CONFIG_HOME", xdg).write("versions.tf", output.success()?.stdout)?;
    assert_eq!(ws.plan()?.actions(), [("ipam_pool.p", "create")]);
    Ok(())
}

fn install_says_what_to_add_to_an_explicit_installation_block(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let settings = home.path().join(".terraformrc");
    fs::write(&settings, "provider_installation {\n}\n")?;
    let output = xtask(&["install"], &[("HOME", home.path())])?.success()?;
    assert_eq!(fs::read_to_string(&settings)?, "provider_installation {\n}\n");

    let advice = output.stderr.split("\n\n").find(|part| part.contains("filesystem_mirror"));
    fs::write(
        settings,
        format!("provider_installation {{\n{}\n}}\n", advice.context("no advice")?),
    )?;
    let ws = user_workspace(cli, home.path())?;
    ws.write("versions.tf", output.stdout)?;
    assert_eq!(ws.plan()?.actions(), [("ipam_pool.p", "create")]);
    Ok(())
}

fn the_demo_runs(cli: Cli) -> Result<()> {
    let output = xtask(&["demo", "--cli", &cli.to_string()], &[])?.success()?;
    mentions(&output.stdout, &["201 added", "none overlaps", "No changes.", "201 destroyed"])
}

fn the_tmc_demo_runs_by_its_short_name(cli: Cli) -> Result<()> {
    let output = xtask(&["demo", "tmc", "--cli", &cli.to_string()], &[])?.success()?;
    mentions(&output.stdout, &["23 added", "No changes.", "23 destroyed", "no token"])
}

both_clis!(
    installed_providers_work_with_the_printed_lines,
    install_does_not_hide_an_xdg_configuration,
    install_says_what_to_add_to_an_explicit_installation_block,
    the_demo_runs,
    the_tmc_demo_runs_by_its_short_name,
);

#[test]
fn the_committed_pages_are_current() -> Result<()> {
    mentions(&xtask(&["docs", "--check"], &[])?.success()?.stderr, &["docs/ipam", "up to date"])
}

#[test]
fn the_benchmark_reports_every_contender() -> Result<()> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let peers = ipam.parent().and_then(Path::to_str).context("no folder")?;
    let args = ["bench", "ipam", "--only=plan, 1 ", "--cli=tofu", "--rounds=1", "--peers", peers];
    let output = xtask(&args, &[])?.success()?;
    mentions(&output.stdout, &["| floor |", "| Interlock |", "| upstream |", " MB |"])
}

#[test]
fn an_unknown_provider_is_refused() -> Result<()> {
    mentions(&xtask(&["demo", "ipan"], &[])?.failure()?.stderr, &["ipan", "choose from:", "ipam"])
}
