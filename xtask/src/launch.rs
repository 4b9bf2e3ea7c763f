//! Builds another program of the workspace, and runs it in this one's place.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;
use serde_json::Value;

pub fn run(name: &str, args: &[OsString]) -> Result<()> {
    let mut program = Command::new(build(name)?);
    become_program(program.args(args)).with_context(|| format!("cannot run {name}"))
}

/// `cargo run` would choose features for one package alone, and compile its dependencies again.
/// With `--workspace` and `--examples` they get the features that they have in the tests.
fn build(name: &str) -> Result<PathBuf> {
    let mut build = cargo::command();
    build.args(["build", "--workspace", "--examples", "--bin", name]);
    build.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    let output = build.output().context("cannot run cargo")?;
    ensure!(output.status.success(), "cannot build {name}");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo built no binary named {name}"))
}

/// Signals then reach the program, and its status is the command's.
#[cfg(unix)]
fn become_program(program: &mut Command) -> Result<()> {
    Err(std::os::unix::process::CommandExt::exec(program).into())
}

#[cfg(not(unix))]
fn become_program(program: &mut Command) -> Result<()> {
    std::process::exit(program.status()?.code().unwrap_or(1))
}
