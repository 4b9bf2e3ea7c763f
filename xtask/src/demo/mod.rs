//! `cargo xtask demo`: one provider's showcase, in a throwaway workspace.

pub mod argocd;
pub mod citrix;
pub mod ipam;
pub mod kustomization;
pub mod tmc;

use std::time::Instant;

use anyhow::Result;
use interlock_test::cargo::Providers;
use interlock_test::{Cli, Workspace, mirror};

use crate::host;
use crate::providers::Provider;

pub fn run(provider: &Provider, cli: Option<Cli>) -> Result<()> {
    let cli = cli.map_or_else(host::any, Ok)?;
    let version = cli.tool().version()?;
    let name = provider.name;
    // A debug build of one binary: the quickest way from a fresh clone to a result.
    let built = Providers::build(&["--workspace", "--bin", &format!("terraform-provider-{name}")])?;
    let mut ws = Workspace::empty(cli)?;
    ws.provider(name, &mirror::address(name), &built.get(name)?)?;
    println!("\nRunning {} under {version}\n", mirror::address(name));
    (provider.demo)(&mut ws)
}

/// Runs one command as the user would type it, and shows the CLI's line that starts with `verdict`.
fn step(ws: &Workspace, args: &[&str], verdict: &str) -> Result<()> {
    println!("$ {} {}", ws.cli(), args.join(" "));
    let start = Instant::now();
    let output = ws.run(args)?;
    let Some(line) = output.stdout.lines().find(|line| line.starts_with(verdict)) else {
        anyhow::bail!("expected {verdict:?}, but {output}");
    };
    println!("{line} ({:.1} s)\n", start.elapsed().as_secs_f64());
    Ok(())
}
