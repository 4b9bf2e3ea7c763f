//! `interlock-kustomize build` beside the real `kustomize build`, one process for each target.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::Providers;
use interlock_test::kustomize::{CORPUS, Corpus};
use interlock_test::tools::KUSTOMIZE;
use tempfile::TempDir;

use super::Options;
use super::contender::median;
use super::meter::Usage;
use crate::synthetic;

const ENGINE: &str = "interlock-kustomize";

pub struct Comparison {
    pub title: &'static str,
    input: Input,
    rounds: usize,
}

#[derive(Clone, Copy)]
enum Input {
    Corpus,
    /// This many objects.
    Synthetic(usize),
}

pub const COMPARISONS: &[Comparison] = &[
    Comparison { title: "build every corpus target", input: Input::Corpus, rounds: 3 },
    Comparison { title: "build 300 synthetic objects", input: Input::Synthetic(300), rounds: 7 },
    Comparison { title: "build 1,000 synthetic objects", input: Input::Synthetic(1000), rounds: 3 },
    Comparison { title: "build 3,000 synthetic objects", input: Input::Synthetic(3000), rounds: 3 },
];

/// The median of one target, for the engine and for kustomize.
type Pair = [Usage; 2];

pub fn run(comparisons: &[&'static Comparison], options: &Options) -> Result<()> {
    let engine = Providers::build(&["--release", "--package", ENGINE])?.program(ENGINE);
    let programs = [engine.context("no interlock-kustomize was built")?, KUSTOMIZE.path()?.into()];
    let mut rows = Vec::new();
    for &comparison in comparisons {
        eprintln!("kustomization: {}", comparison.title);
        let scratch = TempDir::new()?;
        let targets = match comparison.input {
            Input::Synthetic(objects) => {
                synthetic::write(scratch.path(), objects)?;
                vec![scratch.path().join("overlay")]
            }
            Input::Corpus => {
                let Some(Corpus { root, targets }) = Corpus::find()? else {
                    println!("\n{CORPUS} is absent, so \"{}\" is left out.", comparison.title);
                    continue;
                };
                targets.iter().map(|target| root.join(target)).collect()
            }
        };
        let rounds = options.rounds.map_or(comparison.rounds, Into::into);
        let measure = |target: &PathBuf| {
            compare(&programs, target, scratch.path(), rounds)
                .with_context(|| target.display().to_string())
        };
        rows.push((comparison, targets.iter().map(measure).collect::<Result<_>>()?));
    }
    report(&rows)
}

fn compare(programs: &[PathBuf; 2], target: &Path, scratch: &Path, rounds: usize) -> Result<Pair> {
    let outputs = ["engine.yaml", "kustomize.yaml"].map(|name| scratch.join(name));
    let mut runs = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for turn in [round % 2, 1 - round % 2] {
            runs[turn].push(build(&programs[turn], target, &outputs[turn], scratch)?);
        }
        ensure!(fs::read(&outputs[0])? == fs::read(&outputs[1])?, "the outputs differ");
    }
    Ok(runs.map(|runs| Usage {
        cpu: median(runs.iter().map(|run| run.cpu).collect()),
        peak_mb: median(runs.iter().map(|run| run.peak_mb).collect()),
    }))
}

/// Under `xtask meter`, since the kernel keeps only one peak for all of a process's children.
fn build(program: &Path, target: &Path, output: &Path, scratch: &Path) -> Result<Usage> {
    let log = scratch.join("meter.log");
    fs::write(&log, "")?;
    let mut meter = Command::new(std::env::current_exe()?);
    meter.arg("meter").args([&log, program]).arg("build").arg(target);
    meter.env_clear().env("HOME", scratch).stdin(Stdio::null()).stdout(File::create(output)?);
    let ended = meter.output()?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    Ok(serde_json::from_slice(&fs::read(log)?)?)
}

fn total(pairs: &[Pair]) -> Pair {
    [0, 1].map(|side| Usage {
        cpu: pairs.iter().map(|pair| pair[side].cpu).sum(),
        peak_mb: pairs.iter().map(|pair| pair[side].peak_mb).fold(0.0, f64::max),
    })
}

fn report(rows: &[(&Comparison, Vec<Pair>)]) -> Result<()> {
    println!("\nThe engine beside kustomize {}, with the same output.", KUSTOMIZE.version()?);
    println!("Each target counts with its median over interleaved runs of one process.\n");
    println!(
        "| Work | Targets | CPU | kustomize CPU | Gain | Least gain of a target | Peak memory | kustomize peak memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let gain = |[ours, theirs]: &Pair| theirs.cpu / ours.cpu;
    let mut by_size = Vec::new();
    for (comparison, pairs) in rows {
        let sum @ [ours, theirs] = total(pairs);
        println!(
            "| {} | {} | {:.3} s | {:.3} s | {:.1}x | {:.1}x | {:.1} MB | {:.1} MB |",
            comparison.title,
            pairs.len(),
            ours.cpu,
            theirs.cpu,
            gain(&sum),
            pairs.iter().map(gain).fold(f64::INFINITY, f64::min),
            ours.peak_mb,
            theirs.peak_mb,
        );
        if let Input::Synthetic(objects) = comparison.input {
            by_size.push((objects, sum));
        }
    }
    if let [(few, small), .., (many, large)] = by_size[..] {
        let [ours, theirs] =
            [0, 1].map(|side| (large[side].cpu / small[side].cpu).log(many as f64 / few as f64));
        println!(
            "\nFrom {few} to {many} objects, CPU grows as N^{ours:.2}; kustomize's as N^{theirs:.2}."
        );
    }
    Ok(())
}
