//! `cargo xtask bench`: whole CLI runs, beside the floor (`terraform_data`) and beside upstream.

pub mod argocd;
mod backend;
pub mod citrix;
mod contender;
mod engine;
pub mod ipam;
mod ipam_stores;
pub mod kustomization;
mod live_objects;
pub mod meter;
mod relay;
mod report;
pub mod tmc;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use interlock_test::Cli;
use interlock_test::cargo::Providers;

use self::backend::Backend;
use self::contender::{Contender, Plugin};
use self::report::Row;
use crate::{host, providers};

#[derive(clap::Args)]
pub struct Options {
    /// Measure this provider only
    provider: Option<String>,
    /// A folder of upstream binaries, named terraform-provider-<type>, to compare with
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// Measure under this CLI only: terraform or tofu
    #[arg(long, value_parser = host::parse)]
    cli: Option<Cli>,
    /// Measure only the work whose title holds this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Runs of each contender [default: more for shorter work]
    #[arg(long)]
    rounds: Option<NonZeroUsize>,
}

/// The command that is timed.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// A plan from empty state.
    Plan,
    /// A plan after an apply.
    NoChangePlan,
    /// An apply from empty state.
    Apply,
}

/// One piece of work, measured for each contender.
pub struct Scenario {
    title: &'static str,
    work: Work,
    clis: &'static [Cli],
    /// How many resources the configuration has, and so the floor too.
    resources: usize,
    start: fn() -> Result<Box<dyn Backend>>,
    /// What to divide the calls by, as a noun and how many there are.
    calls_per: Option<(&'static str, usize)>,
    rounds: usize,
    /// False where upstream would take too long.
    with_upstream: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let only = options.provider.as_deref().map(providers::named).transpose()?;
    let peers = options.peers.as_deref().map(Providers::in_folder).transpose()?;
    let wanted = |title: &str| options.only.as_ref().is_none_or(|text| title.contains(text));
    let mut jobs = Vec::new();
    for provider in providers::ALL.iter().filter(|p| only.is_none_or(|only| only.name == p.name)) {
        for scenario in provider.bench {
            if wanted(scenario.title) {
                let clis =
                    scenario.clis.iter().filter(|cli| options.cli.is_none_or(|c| c == **cli));
                jobs.extend(clis.map(|&cli| (provider.name, scenario, cli)));
            }
        }
    }
    let with_engine = only.is_none_or(|only| only.name == providers::KUSTOMIZATION);
    let builds =
        Vec::from_iter(engine::COMPARISONS.iter().filter(|c| with_engine && wanted(c.title)));
    let with_stores = only.is_none_or(|only| only.name == providers::IPAM);
    let stores =
        Vec::from_iter(ipam_stores::COMPARISONS.iter().filter(|c| {
            with_stores && wanted(c.title) && options.cli.is_none_or(|cli| cli == c.cli)
        }));
    ensure!(jobs.len() + builds.len() + stores.len() > 0, "no benchmark matches these options");
    if !stores.is_empty() {
        ipam_stores::run(&stores, options)?;
    }
    if !builds.is_empty() {
        engine::run(&builds, options)?;
    }
    if jobs.is_empty() {
        return Ok(());
    }

    let ours = providers::build_release()?;
    let mut rows = Vec::new();
    for (name, scenario, cli) in jobs {
        let backend = &*(scenario.start)()?;
        let server = backend.name().map(|name| format!(" ({name})")).unwrap_or_default();
        let title = format!("{name}: {}{server}", scenario.title);
        eprintln!("{title}, under {cli}");
        let mut upstream = peers.as_ref().and_then(|peers| peers.find(name));
        if peers.is_some() && upstream.is_none() {
            eprintln!("  --peers holds no terraform-provider-{name}, so upstream is left out");
        }
        if let Some(reason) = backend.bars_upstream() {
            eprintln!("  upstream is left out: {reason}");
            upstream = None;
        }
        let plugin = |binary| Some(Plugin { name, binary });
        let mut contenders = vec![
            Contender::new(scenario, backend, cli, None),
            Contender::new(scenario, backend, cli, plugin(ours.get(name)?)),
        ];
        if let Some(binary) = upstream.filter(|_| scenario.with_upstream) {
            contenders.push(Contender::new(scenario, backend, cli, plugin(binary)));
        }
        // Taking turns spreads the machine's other load over all contenders alike.
        for round in 0..options.rounds.map_or(scenario.rounds, NonZeroUsize::get) {
            for turn in 0..contenders.len() {
                let next = (round + turn) % contenders.len();
                contenders[next].run_once()?;
            }
        }
        rows.push(Row {
            title,
            cli: cli.tool().version()?,
            calls_per: scenario.calls_per,
            floor: contenders[0].medians(),
            ours: contenders[1].medians(),
            upstream: contenders.get(2).map(Contender::medians),
        });
    }
    report::print(&rows)
}
