//! One scenario's work, done in turns by our provider, upstream and the floor.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use interlock_test::{Cli, Workspace, mirror};
use serde_json::Value;

use super::figures::{Figures, Metric, medians};
use super::results::{FLOOR, Measured, OURS};
use super::{Backend, Scale, Scenario, Work, meter, provenance};

/// A scenario with its backend running.
pub struct Trial {
    provider: &'static str,
    scenario: &'static Scenario,
    cli: Cli,
    backend: Box<dyn Backend>,
    resources: usize,
    /// Holds the state from which every provider's no-change plan starts.
    populated: Option<Workspace>,
    applies: Cell<usize>,
}

struct Contender<'a> {
    who: &'static str,
    /// The floor has none.
    binary: Option<&'a Path>,
    /// Without the meter, and with it.
    workspaces: [Option<Workspace>; 2],
    runs: Vec<Figures>,
}

impl Trial {
    pub fn start(
        provider: &'static str,
        scenario: &'static Scenario,
        cli: Cli,
        scale: Scale,
    ) -> Result<Self> {
        let backend = (scenario.start)(scale)?;
        let resources = backend.fit(scale.of(scenario.resources));
        Ok(Self { provider, scenario, cli, backend, resources, populated: None, applies: 0.into() })
    }

    pub fn measure(
        mut self,
        ours: &Path,
        upstream: Option<&Path>,
        rounds: usize,
    ) -> Result<Measured> {
        if self.scenario.work == Work::NoChangePlan {
            // Ours takes over any state of upstream's, which need not hold the other way.
            let ws = self.prepare(upstream.or(Some(ours)), false)?;
            self.backend.populate(&ws).context("cannot make the objects to plan")?;
            self.populated = Some(ws);
        }
        let contender =
            |who, binary| Contender { who, binary, workspaces: [None, None], runs: Vec::new() };
        let mut contenders = vec![contender(OURS, Some(ours))];
        contenders.extend(upstream.map(|binary| contender("upstream", Some(binary))));
        contenders.extend(self.scenario.with_floor.then(|| contender(FLOOR, None)));
        // Taking turns spreads the machine's other load over all contenders alike.
        let count = contenders.len();
        for round in 0..rounds {
            for turn in 0..count {
                let next = &mut contenders[(round + turn) % count];
                self.take_turn(next).context(next.who)?;
            }
        }

        let mut programs = vec![self.cli.tool().version()?];
        programs.extend(upstream.map(provenance::go_program).transpose()?);
        programs.extend(self.backend.server()?);
        let calls_per = self.backend.calls_per(self.resources);
        Ok(Measured {
            size: self.resources,
            detail: self.backend.detail(),
            calls_per: calls_per.map(|(noun, count)| (noun.into(), count)),
            programs,
            contenders: contenders.iter().map(|c| (c.who.into(), medians(&c.runs))).collect(),
        })
    }

    fn take_turn(&self, contender: &mut Contender) -> Result<()> {
        let has_provider = contender.binary.is_some();
        let mut figures = self.run(contender, has_provider)?;
        if has_provider && self.scenario.meter_apart {
            figures.extend(self.run(contender, false)?);
        }
        contender.runs.push(figures);
        Ok(())
    }

    fn run(&self, contender: &mut Contender, metered: bool) -> Result<Figures> {
        let kept = &mut contender.workspaces[usize::from(metered)];
        let ws = kept.take().map_or_else(|| self.prepare(contender.binary, metered), Ok)?;
        meter::reset(&ws)?;
        let before = self.backend.counters()?;
        let mut figures = self.work(&ws, contender.binary.is_some())?;
        if contender.binary.is_some() {
            if self.scenario.work == Work::Apply {
                let since = self.backend.since_ready()?;
                figures.extend(since.map(|time| (Metric::AfterReady, time.as_secs_f64())));
            }
            let counters = self.backend.counters()?.into_iter().zip(before);
            figures
                .extend(counters.map(|((metric, now), (_, then))| (metric, (now - then) as f64)));
        }
        if metered {
            let usage = meter::total(&ws)?;
            figures.extend([(Metric::OwnCpu, usage.cpu), (Metric::OwnMemory, usage.peak_mb)]);
        }
        // Plans change nothing, so their workspaces serve every round.
        *kept = (self.scenario.work != Work::Apply).then_some(ws);
        Ok(figures)
    }

    fn prepare(&self, binary: Option<&Path>, metered: bool) -> Result<Workspace> {
        let mut ws = Workspace::empty(self.cli)?;
        ws.deadline(Duration::from_secs(3600));
        let (name, resources) = (self.provider, self.resources);
        let Some(binary) = binary else {
            ws.config(format!(r#"resource "terraform_data" "floor" {{ count = {resources} }}"#))?;
            ws.init()?;
            if self.scenario.work == Work::NoChangePlan {
                populate_floor(&ws, resources)?;
            }
            return Ok(ws);
        };
        let binary = if metered { meter::wrap(&mut ws, binary)? } else { binary.to_owned() };
        ws.provider(name, &mirror::address(name), &binary)?;
        if self.scenario.work == Work::Apply {
            self.applies.update(|count| count + 1);
        }
        self.backend.configure(&mut ws, resources, self.applies.get())?;
        ws.init()?;
        if let Some(populated) = &self.populated {
            copy_missing_files(populated.dir(), ws.dir())?;
        }
        Ok(ws)
    }

    /// Does the work, checks that it was done, and gives its CPU and wall time.
    fn work(&self, ws: &Workspace, has_provider: bool) -> Result<Figures> {
        let count = self.backend.instances(self.resources);
        let (args, verdict): (&[&str], _) = match self.scenario.work {
            Work::Plan => (&["plan"], format!("Plan: {count} to add")),
            Work::NoChangePlan => (&["plan"], "No changes.".to_owned()),
            Work::Apply => (&["apply", "-auto-approve"], format!("Resources: {count} added")),
        };
        let (output, times) = meter::timed(|| ws.run(&[args, self.backend.flags()].concat()))?;
        ensure!(output.stdout.contains(&verdict), "expected {verdict:?}, but {output}");
        if has_provider {
            self.backend.check(&output)?;
        }
        Ok([(Metric::AllCpu, times.cpu), (Metric::Wall, times.wall)].into())
    }
}

/// The state, and a store if the provider keeps one beside it.
fn copy_missing_files(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_file() && !copy.exists() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Copies one applied instance, since an apply rewrites the whole state after each resource.
fn populate_floor(ws: &Workspace, resources: usize) -> Result<()> {
    ws.apply_with(&["-target=terraform_data.floor[0]"])?;
    let mut state = ws.state()?.json;
    let instances = &mut state["resources"][0]["instances"];
    let first = instances[0].take();
    *instances = Value::from_iter((0..resources).map(|index| {
        let mut instance = first.clone();
        instance["index_key"] = index.into();
        instance
    }));
    ws.write("terraform.tfstate", format!("{state:#}"))
}
