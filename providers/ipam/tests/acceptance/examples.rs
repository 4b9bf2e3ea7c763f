//! The examples that the documentation shows.

use std::fs;

use anyhow::{Context, Result};
use interlock_test::{Cli, both_clis};

use super::*;

both_clis!(every_example_applies_and_imports);

fn every_example_applies_and_imports(cli: Cli) -> Result<()> {
    let mut examples = 0;
    for entry in fs::read_dir(in_repository("examples/ipam/resources"))? {
        let example = entry?.path();
        check(cli, &example).with_context(|| example.display().to_string())?;
        examples += 1;
    }
    assert!(examples > 0);
    Ok(())
}

fn check(cli: Cli, example: &Path) -> Result<()> {
    let ws = interlock_services::workspace(cli, &["ipam"])?;
    ws.copy_from(&in_repository("examples/ipam/provider"))?;
    ws.copy_from(example)?;
    ws.run(&["fmt", "-check", "-diff"])?;
    ws.apply()?;
    if cli == Cli::Terraform {
        interlock_services::identity::expect_round_trip(&ws)?;
    }

    let script = ws.read("import.sh")?;
    let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
    let (address, id) = command.and_then(|rest| rest.split_once(' ')).context("no import")?;
    ws.run(&["state", "rm", address])?;
    ws.import(address, id)?;
    ws.expect_no_changes()?;

    ws.destroy()?;
    assert!(Store::at(ws.path("network.ipam.json")).records()?.is_empty());
    Ok(())
}
