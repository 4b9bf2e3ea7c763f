//! Choosing between the two CLIs.

use anyhow::{Context, Result};
use interlock_test::Cli;

/// The CLI that a command line names.
pub fn parse(name: &str) -> Result<Cli> {
    Cli::ALL.into_iter().find(|cli| cli.to_string() == name).context("choose terraform or tofu")
}

/// A CLI that the user already has, or else OpenTofu, which is installed on first use.
pub fn any() -> Result<Cli> {
    for cli in Cli::ALL {
        if cli.tool().present()?.is_some() {
            return Ok(cli);
        }
    }
    Ok(Cli::Tofu)
}
