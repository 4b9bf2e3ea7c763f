//! `interlock-kustomize build` beside the real `kustomize build`, one process for each target.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use interlock_services::kustomize::Corpus;
use interlock_services::tools::KUSTOMIZE;
use tempfile::TempDir;

use super::Scale;
use super::figures::{Figures, Metric, digits, medians, ratio};
use super::meter;
use super::results::{Measured, OURS};
use crate::synthetic;

pub struct Comparison {
    pub title: &'static str,
    /// How many synthetic objects to build, if not the corpus.
    pub objects: Option<usize>,
    pub rounds: usize,
    /// False where kustomize would take minutes.
    with_kustomize: bool,
    pub grows_from: Option<&'static str>,
    pub headline: Option<&'static str>,
}

const SMALL: &str = "build 300 synthetic objects";

pub const COMPARISONS: &[Comparison] = &[
    Comparison {
        objects: None,
        headline: Some("Kustomize engine: build the corpus, beside kustomize"),
        ..build("build the corpus", 0, 3)
    },
    build(SMALL, 300, 3),
    Comparison { grows_from: Some(SMALL), ..build("build 1,000 synthetic objects", 1_000, 1) },
    Comparison {
        with_kustomize: false,
        grows_from: Some(SMALL),
        ..build("build 3,000 synthetic objects", 3_000, 5)
    },
];

const fn build(title: &'static str, objects: usize, rounds: usize) -> Comparison {
    let objects = Some(objects);
    Comparison { title, objects, rounds, with_kustomize: true, grows_from: None, headline: None }
}

impl Comparison {
    /// Without a corpus, its row has no contenders.
    pub fn measure(&self, engine: &Path, scale: Scale, rounds: usize) -> Result<Measured> {
        let scratch = TempDir::new()?;
        let objects = self.objects.map(|objects| scale.of(objects).max(3));
        let targets: Vec<PathBuf> = if let Some(objects) = objects {
            synthetic::write(scratch.path(), objects)?;
            vec![scratch.path().join("overlay")]
        } else if let Some(Corpus { root, targets }) = Corpus::find()? {
            targets.iter().step_by(scale.0.get()).map(|target| root.join(target)).collect()
        } else {
            return Ok(Measured::default());
        };
        let (mut sides, mut programs) = (vec![(OURS, engine)], Vec::new());
        if self.with_kustomize {
            sides.push(("kustomize", KUSTOMIZE.path()?));
            programs.push(format!("kustomize {}", KUSTOMIZE.version()?));
        }

        let (mut by_target, mut bytes) = (Vec::new(), 0);
        for target in &targets {
            let (figures, output) = compare(&sides, target, scratch.path(), rounds)
                .with_context(|| target.display().to_string())?;
            let built = output.split("\n---\n").count();
            ensure!(objects.is_none_or(|objects| objects == built), "{built} objects were built");
            bytes += output.len();
            by_target.push(figures);
        }
        let total = |(side, (who, _)): (usize, &(&str, _))| {
            let all = |metric| by_target.iter().map(move |sides| sides[side][&metric]);
            let mut figures = Figures::from([
                (Metric::Wall, all(Metric::Wall).sum()),
                (Metric::OwnCpu, all(Metric::OwnCpu).sum()),
                (Metric::OwnMemory, all(Metric::OwnMemory).fold(0.0, f64::max)),
            ]);
            if side > 0 && objects.is_none() {
                let gains = by_target.iter().filter_map(|t| ratio(&t[side], &t[0], Metric::OwnCpu));
                figures.extend(gains.reduce(f64::min).map(|least| (Metric::LeastGain, least)));
            }
            ((*who).to_owned(), figures)
        };
        let output = digits(bytes as f64 / 1e6, 2);
        let detail = format!("{} targets, {output} MB of output", targets.len());
        Ok(Measured {
            size: objects.unwrap_or(targets.len()),
            detail: objects.is_none().then_some(detail),
            calls_per: None,
            programs,
            contenders: sides.iter().enumerate().map(total).collect(),
        })
    }
}

/// Each side's medians on one target, and the output that all runs agree on.
fn compare(
    sides: &[(&str, &Path)],
    target: &Path,
    scratch: &Path,
    rounds: usize,
) -> Result<(Vec<Figures>, String)> {
    let mut runs = vec![Vec::new(); sides.len()];
    let mut agreed = None;
    for round in 0..rounds {
        for side in (0..sides.len()).map(|turn| (round + turn) % sides.len()) {
            let (figures, output) = build_timed(Command::new(sides[side].1), target, scratch)?;
            ensure!(*agreed.get_or_insert_with(|| output.clone()) == output, "the outputs differ");
            runs[side].push(figures);
        }
    }
    let mut figures = Vec::from_iter(runs.iter().map(|runs| medians(runs)));
    for (figures, (_, program)) in figures.iter_mut().zip(sides) {
        figures.insert(Metric::OwnMemory, peak_memory(program, target, scratch)?);
    }
    Ok((figures, agreed.unwrap_or_default()))
}

/// Runs `command build target`, and gives its times and its output.
fn build_timed(mut command: Command, target: &Path, scratch: &Path) -> Result<(Figures, String)> {
    let output = scratch.join("output.yaml");
    command.arg("build").arg(target);
    command.env_clear().env("HOME", scratch).stdin(Stdio::null()).stdout(File::create(&output)?);
    let (ended, times) = meter::timed(|| Ok(command.output()?))?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    let figures = Figures::from([(Metric::Wall, times.wall), (Metric::OwnCpu, times.cpu)]);
    Ok((figures, fs::read_to_string(output)?))
}

/// The kernel keeps only one peak for all of a process's children, so this run is made under
/// `interlock-bench meter`. It is not timed, because the meter's fork costs as much as a small build.
fn peak_memory(program: &Path, target: &Path, scratch: &Path) -> Result<f64> {
    let log = scratch.join("meter.log");
    fs::write(&log, "")?;
    let mut metered = Command::new(std::env::current_exe()?);
    metered.arg("meter").args([&log, program]);
    build_timed(metered, target, scratch)?;
    Ok(meter::read_log(&log)?.peak_mb)
}
