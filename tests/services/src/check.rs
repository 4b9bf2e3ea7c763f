//! `terraform-provider-<type> check`, on the states that the Go providers wrote.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use interlock_test::{Output, cargo, mentions};
use serde_json::Value;

/// The state in the folder `case`.
pub fn state_of(case: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(case.join("terraform.tfstate"))?)?)
}

fn run(provider: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
    let mut command = Command::new(cargo::provider(provider)?);
    let output = arguments(command.env_clear().arg("check")).output()?;
    Ok(Output {
        command: format!("{command:?}"),
        status: output.status,
        stdout: String::from_utf8(output.stdout)?,
        stderr: String::from_utf8(output.stderr)?,
    })
}

/// Gives `state` to `check` on standard input.
pub fn check(provider: &str, state: impl AsRef<[u8]>) -> Result<Output> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, state)?;
    let input = File::open(&file)?;
    run(provider, |command| command.stdin(input))
}

/// Fails unless each state of the upstream provider in a folder of `fixtures` can switch, with the
/// command that installs `provider`. Gives the number of those states.
pub fn expect_states_switch(provider: &str, fixtures: &Path) -> Result<usize> {
    let mut packages = cargo::project()?.packages.iter();
    let package = packages.find(|package| package.provider.as_deref() == Some(provider));
    let upstream = &package.context("no package has that provider")?.metadata["upstream"];
    let source = upstream["source"].as_str().context("the package names no upstream")?;
    let partial = if upstream["lacks"].is_null() { "" } else { " --partial" };
    let mut checked = 0;
    for case in fs::read_dir(fixtures)? {
        let state = case?.path().join("terraform.tfstate");
        if fs::read_to_string(&state).is_ok_and(|text| text.contains(source)) {
            let report = run(provider, |command| command.arg(&state))?.success()?.stdout;
            mentions(&report, &[&format!("--as-upstream {provider}{partial}`"), source])?;
            assert_eq!(
                report.contains("legacy_id_format"),
                state.to_string_lossy().contains("legacy-ids")
            );
            checked += 1;
        }
    }
    Ok(checked)
}
