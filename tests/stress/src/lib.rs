//! `cargo xtask stress`: random changes under random faults, checked at the service.
#![cfg(unix)]

mod checks;
mod kills;
mod round;
mod service;
mod services;
mod storm;
mod tally;
mod weather;
mod wishes;

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use interlock_support::{cli, providers};
use interlock_test::Cli;
use interlock_test::cargo::Providers;

use self::round::Round;
use self::services::{Servers, Subject};
use self::tally::Tally;

/// Drive the providers through random changes and faults, and check what is left
#[derive(Parser)]
#[command(bin_name = "cargo xtask stress")]
struct Options {
    /// The provider to stress [default: all, side by side]
    provider: Option<String>,
    /// The seed of the first round; each later round has the next [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// Start new rounds for this long
    #[arg(long, default_value = "1", value_parser = minutes)]
    minutes: Duration,
    /// Run this many rounds, however long they take
    #[arg(long, conflicts_with = "minutes", value_parser = clap::value_parser!(u64).range(1..))]
    rounds: Option<u64>,
    /// The most items in a configuration; an item is one to five resources
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u8).range(1..=200))]
    items: u8,
    /// terraform or tofu [default: each in turn]
    #[arg(long, value_parser = cli::parse)]
    cli: Option<Cli>,
    /// Play one half of each round [default: both]
    #[arg(long)]
    only: Option<Half>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Half {
    /// Faults at the service, an outside writer and Ctrl-C
    Faults,
    /// Killed runs, a lost folder, a rename and a rival state
    Kills,
}

fn minutes(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|m: f64| Duration::try_from_secs_f64(m * 60.0).ok());
    time.context("write a number of minutes, such as 10 or 0.5")
}

/// Does what the command line asks.
pub fn main() -> Result<()> {
    let options = &Options::parse();
    let subjects = match &options.provider {
        Some(name) => vec![services::of(name)?],
        None => services::ALL.iter().collect(),
    };
    // Debug builds, since they also check for overflow.
    let binaries = &providers::build(subjects.iter().map(|subject| subject.provider))?;
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let outcomes: Vec<_> = thread::scope(|scope| {
        let start = |subject| scope.spawn(move || stress(subject, binaries, seed, options));
        let threads: Vec<_> = subjects.iter().copied().map(start).collect();
        threads.into_iter().map(|thread| thread.join()).collect()
    });

    let mut failures = 0;
    for (subject, outcome) in subjects.iter().zip(outcomes) {
        let (tally, result) = outcome.map_err(|_| anyhow!("the driver panicked"))?;
        println!("\n{}: {tally}", subject.provider);
        if let Err(error) = result {
            println!("  FAILED in {error:#}");
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} of {} providers failed", subjects.len());
    println!("\nEvery check passed, from seed {seed}.");
    Ok(())
}

/// Runs rounds until the time is up or one fails.
fn stress(
    subject: &Subject,
    binaries: &Providers,
    first_seed: u64,
    options: &Options,
) -> (Tally, Result<()>) {
    let (mut tally, mut servers, started) = (Tally::default(), Servers::default(), Instant::now());
    loop {
        let seed = first_seed.wrapping_add(tally.rounds);
        let cli = options.cli.unwrap_or(Cli::ALL[(seed % 2) as usize]);
        let round = Round { subject, seed, cli, items: options.items.into() };
        tally.rounds += 1;
        let mut result = Ok(());
        if options.only != Some(Half::Kills) {
            result = round.play(binaries, &mut servers, &mut tally);
        }
        if result.is_ok() && options.only != Some(Half::Faults) {
            result = kills::play(&round, binaries, &mut servers, &mut tally);
        }
        tally.time = started.elapsed();
        let is_done = options.rounds.map_or(tally.time >= options.minutes, |n| tally.rounds >= n);
        if result.is_err() || is_done {
            let result = result.with_context(|| format!("round {}, seed {seed}", tally.rounds));
            return (tally, result);
        }
    }
}
