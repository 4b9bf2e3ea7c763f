//! `cargo xtask bench`: measures every row of docs/benchmarks.md, and draws its tables and chart.
#![cfg(unix)]

mod argocd;
mod backend;
mod chart;
mod citrix;
mod contender;
mod engine;
mod figures;
mod ipam;
mod ipam_stores;
mod job;
mod kustomization;
mod live_objects;
mod meter;
mod page;
mod provenance;
mod providers;
mod relay;
mod results;
mod scenario;
mod stack;
mod synthetic;
mod tables;
mod tmc;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use interlock_support::cli;
use interlock_test::Cli;
use interlock_test::cargo::{self, Providers};

use self::backend::Backend;
use self::job::{Job, Programs};
use self::results::Results;
use self::scenario::{Scale, Scenario, Work};

const PAGE: &str = "benchmarks.md";
const CHART: &str = "benchmarks.svg";

/// Measure whole CLI runs beside terraform_data and upstream providers
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", disable_help_subcommand = true)]
struct Options {
    #[command(subcommand)]
    internal: Option<Internal>,
    /// Measure this provider only
    provider: Option<String>,
    /// A folder of upstream binaries, named terraform-provider-<type>, to compare with
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// Measure under this CLI only: terraform or tofu
    #[arg(long, value_parser = cli::parse)]
    cli: Option<Cli>,
    /// Measure only the work whose title holds this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Runs of each contender [default: more for shorter work]
    #[arg(long)]
    rounds: Option<NonZeroUsize>,
    /// Divide every size by N, to try the benchmark out
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZeroUsize,
    /// The folder for the saved results, the page and the chart [default: target/bench]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep the saved rows whose binaries are unchanged, and measure the rest
    #[arg(long)]
    resume: bool,
    /// Measure nothing, and draw the saved results
    #[arg(long, conflicts_with_all = ["provider", "cli", "only", "rounds", "shrink", "resume"])]
    redraw: bool,
    /// Put the tables and the chart in docs/ too, if every row was measured at full size
    #[arg(long)]
    write: bool,
    /// Write although a peer, the corpus or the real Argo CD is absent; the page says which
    #[arg(long, requires = "write")]
    allow_gaps: bool,
}

#[derive(clap::Subcommand)]
enum Internal {
    /// Run a program and record what it used; this goes between the CLI and a provider
    #[command(hide = true)]
    Meter { log: PathBuf, program: PathBuf, args: Vec<String> },
}

/// Does what the command line asks.
pub fn main() -> Result<()> {
    let options = Options::parse();
    match &options.internal {
        Some(Internal::Meter { log, program, args }) => meter::run(log, program, args),
        None => run(&options),
    }
}

fn run(options: &Options) -> Result<()> {
    let project = cargo::project()?;
    let docs = project.root.join("docs");
    let out = options.out.clone().unwrap_or_else(|| project.target.join("bench"));
    let (results, failed) =
        if options.redraw { (Results::load(&out)?, Vec::new()) } else { measure(options, &out)? };

    let blocks = tables::all(&results);
    println!(
        "{}",
        blocks.iter().map(|(name, text)| format!("## {name}\n\n{text}\n")).collect::<String>()
    );
    let source = docs.join(PAGE);
    let page = fs::read_to_string(&source)
        .map_err(anyhow::Error::from)
        .and_then(|text| page::fill(&text, &blocks))
        .with_context(|| format!("cannot fill {}; mend it, then use --redraw", source.display()))?;
    let chart = chart::draw(&results.rows);
    let publish = |folder: &Path| {
        for (name, text) in [(PAGE, &page), (CHART, &chart)] {
            let path = folder.join(name);
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            eprintln!("Wrote {}", path.display());
        }
        anyhow::Ok(())
    };
    publish(&out)?;
    ensure!(
        failed.is_empty(),
        "these rows failed; --resume tries them again:\n{}",
        failed.join("\n")
    );
    if options.write {
        let rows = results.rows.iter().map(|row| (row.label.name(), row.gaps.clone()));
        check_whole(options, results.shrink, rows.collect())?;
        publish(&docs)?;
    }
    Ok(())
}

/// Saves after every row. A row that fails is named in the list, and does not stop the others.
fn measure(options: &Options, out: &Path) -> Result<(Results, Vec<String>)> {
    let jobs = select(options)?;
    let peers = options.peers.as_deref().map(Providers::in_folder).transpose()?;
    let mut results = Results::new(provenance::machine()?, options.shrink.get());
    if options.resume {
        results.adopt(Results::load(out)?)?;
    }
    if options.write {
        // Now, and not only once the time is spent.
        let names = Vec::from_iter(jobs.iter().map(|job| job.label.name()));
        let saved = results.rows.iter().map(|row| (row.label.name(), row.gaps.clone()));
        let mut rows = Vec::from_iter(saved.filter(|(name, _)| !names.contains(name)));
        for job in &jobs {
            rows.push((job.label.name(), job.gaps(peers.as_ref())?));
        }
        check_whole(options, results.shrink, rows)?;
    }
    let programs = Programs::build(peers)?;
    if !options.resume {
        Results::set_aside(out)?;
    }
    results.save(out)?;

    let order = Vec::from_iter(job::all(None).iter().map(|job| job.label.name()));
    let mut failed = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        let name = job.label.name();
        eprintln!("[{}/{}] {name}", index + 1, jobs.len());
        let inputs = job.inputs(&programs, options.rounds)?;
        if results.rows.iter().any(|row| row.label.name() == name && row.inputs == inputs) {
            eprintln!("  is saved already");
            continue;
        }
        results.rows.retain(|row| row.label.name() != name);
        match job.measure(&programs, Scale(options.shrink), options.rounds) {
            Ok(row) => {
                eprintln!("  took {:.0} s", row.seconds);
                results.rows.push(row);
                results.rows.sort_by_key(|row| order.iter().position(|n| *n == row.label.name()));
            }
            Err(error) => {
                eprintln!("  failed: {error:#}");
                failed.push(name);
            }
        }
        results.save(out)?;
    }
    Ok((results, failed))
}

fn select(options: &Options) -> Result<Vec<Job>> {
    let only = options.provider.as_deref().map(providers::named).transpose()?;
    let mut jobs = job::all(options.cli);
    jobs.retain(|job| {
        only.is_none_or(|only| only.name == job.provider)
            && options.only.as_ref().is_none_or(|text| job.label.title.contains(text))
    });
    ensure!(!jobs.is_empty(), "no benchmark matches these options");
    Ok(jobs)
}

/// Fails unless `rows`, each a name and what it had to do without, are fit for the manual.
fn check_whole(options: &Options, shrink: usize, rows: Vec<(String, Vec<String>)>) -> Result<()> {
    ensure!(shrink == 1, "--write takes full sizes only; measure without --shrink");
    let mut missing = Vec::from_iter(job::all(None).iter().map(|job| job.label.name()));
    missing.retain(|name| rows.iter().all(|(row, _)| row != name));
    ensure!(
        missing.is_empty(),
        "--write refuses a partial run; measure these too, with --resume and no filter:\n{}",
        missing.join("\n")
    );
    let gaps = tables::distinct(rows.iter().flat_map(|(_, gaps)| gaps));
    ensure!(
        gaps.is_empty() || options.allow_gaps,
        "--write refuses a run with gaps; close them, or add --allow-gaps:\n{}",
        gaps.join("\n")
    );
    Ok(())
}
