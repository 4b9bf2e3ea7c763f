//! `cargo xtask demo`: one provider's showcase, in a throwaway workspace.

mod argocd;
mod citrix;
mod ipam;
mod kustomization;
mod tmc;

use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use interlock_support::cli;
use interlock_support::providers::{self, IPAM, KUSTOMIZATION, TMC};
use interlock_test::{Cli, Workspace, mirror};

/// A new showcase adds one row.
static ALL: &[Demo] = &[
    Demo { provider: "argocd", run: argocd::run },
    Demo { provider: "citrix", run: citrix::run },
    Demo { provider: IPAM, run: ipam::run },
    Demo { provider: KUSTOMIZATION, run: kustomization::run },
    Demo { provider: TMC, run: tmc::run },
];

struct Demo {
    provider: &'static str,
    /// Runs the showcase in a workspace that already requires the provider.
    run: fn(&mut Workspace) -> Result<()>,
}

/// Run a provider's showcase under a real CLI
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// The provider to show
    #[arg(default_value = IPAM)]
    provider: String,
    /// terraform or tofu [default: whichever is installed]
    #[arg(long, value_parser = cli::parse)]
    cli: Option<Cli>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let demo = providers::find(ALL, |demo| demo.provider, &options.provider, file!())?;
    let cli = options.cli.map_or_else(cli::any, Ok)?;
    let version = cli.tool().version()?;
    let name = demo.provider;
    // A debug build of one binary: the quickest way from a fresh clone to a result.
    let built = providers::build([name])?;
    let mut ws = Workspace::empty(cli)?;
    ws.provider(name, &mirror::address(name), &built.get(name)?)?;
    println!("\nRunning {} under {version}\n", mirror::address(name));
    (demo.run)(&mut ws)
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
