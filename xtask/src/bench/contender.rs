//! One provider, or the floor, doing one scenario's work again and again.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use interlock_test::{Cli, Workspace, mirror};
use serde_json::Value;

use super::meter::{self, Usage};
use super::{Backend, Scenario, Work};

pub struct Plugin {
    pub name: &'static str,
    pub binary: PathBuf,
}

/// Medians over all rounds. Times are in seconds.
pub struct Figures {
    /// CPU of the CLI and its plugins.
    pub cpu: f64,
    pub wall: f64,
    /// The provider's processes alone. The floor has none.
    pub provider: Option<Usage>,
    /// Calls in one run, counted by the server if there is one.
    pub calls: Option<f64>,
    /// How many of them were sign-ins.
    pub sign_ins: Option<f64>,
    pub connections: Option<f64>,
    /// From the last object being ready to the end of an apply.
    pub overrun: Option<f64>,
}

pub struct Contender<'a> {
    scenario: &'static Scenario,
    backend: &'a dyn Backend,
    cli: Cli,
    plugin: Option<Plugin>,
    plain: Option<Workspace>,
    // The meter adds a process and hides the binary's size from the CLI's checksum, so whole-run
    // figures come from runs without it, unless the backend is slow.
    metered: Option<Workspace>,
    cpu: Vec<f64>,
    wall: Vec<f64>,
    provider: Vec<Usage>,
    calls: Vec<f64>,
    sign_ins: Vec<f64>,
    connections: Vec<f64>,
    overrun: Vec<f64>,
}

impl<'a> Contender<'a> {
    /// With no `plugin`, this is the floor.
    pub fn new(
        scenario: &'static Scenario,
        backend: &'a dyn Backend,
        cli: Cli,
        plugin: Option<Plugin>,
    ) -> Self {
        let (cpu, wall, provider, calls, sign_ins, connections, overrun) = Default::default();
        Self {
            scenario,
            backend,
            cli,
            plugin,
            plain: None,
            metered: None,
            cpu,
            wall,
            provider,
            calls,
            sign_ins,
            connections,
            overrun,
        }
    }

    pub fn run_once(&mut self) -> Result<()> {
        // Plans change nothing, so their workspaces serve every round.
        let reusable = self.scenario.work != Work::Apply;
        let at_once = self.plugin.is_some() && self.backend.is_slow();

        let ws = self.plain.take().map_or_else(|| self.prepare(at_once), Ok)?;
        if at_once {
            meter::reset(&ws)?;
        }
        let connections = self.backend.connections();
        let (calls, sign_ins) = (self.backend.calls()?, self.backend.sign_ins());
        let (cpu, wall) = self.work(&ws)?;
        if self.plugin.is_some() {
            let growth = |(before, after): (usize, usize)| (after - before) as f64;
            self.calls.extend(calls.zip(self.backend.calls()?).map(growth));
            self.sign_ins.extend(sign_ins.zip(self.backend.sign_ins()).map(growth));
            self.connections.extend(connections.zip(self.backend.connections()).map(growth));
            if self.scenario.work == Work::Apply {
                self.overrun.extend(self.backend.since_ready()?.map(|time| time.as_secs_f64()));
            }
        }
        if at_once {
            self.provider.push(meter::total(&ws)?);
        }
        self.cpu.push(cpu);
        self.wall.push(wall);
        self.plain = reusable.then_some(ws);

        if self.plugin.is_some() && !at_once {
            let ws = self.metered.take().map_or_else(|| self.prepare(true), Ok)?;
            meter::reset(&ws)?;
            self.work(&ws)?;
            self.provider.push(meter::total(&ws)?);
            self.metered = reusable.then_some(ws);
        }
        Ok(())
    }

    pub fn medians(&self) -> Figures {
        let provider = self.plugin.as_ref().map(|_| Usage {
            cpu: median(self.provider.iter().map(|usage| usage.cpu).collect()),
            peak_mb: median(self.provider.iter().map(|usage| usage.peak_mb).collect()),
        });
        let [calls, sign_ins, connections, overrun] =
            [&self.calls, &self.sign_ins, &self.connections, &self.overrun]
                .map(|counts| (!counts.is_empty()).then(|| median(counts.clone())));
        Figures {
            cpu: median(self.cpu.clone()),
            wall: median(self.wall.clone()),
            provider,
            calls,
            sign_ins,
            connections,
            overrun,
        }
    }

    fn prepare(&self, metered: bool) -> Result<Workspace> {
        let mut ws = Workspace::empty(self.cli)?;
        ws.deadline(Duration::from_secs(3600));
        let resources = self.scenario.resources;
        if let Some(Plugin { name, binary }) = &self.plugin {
            let binary = if metered { meter::wrap(&mut ws, binary)? } else { binary.clone() };
            ws.provider(name, &mirror::address(name), &binary)?;
            self.backend.configure(&mut ws, resources)?;
        } else {
            ws.config(format!(r#"resource "terraform_data" "floor" {{ count = {resources} }}"#))?;
        }
        ws.init()?;
        if self.scenario.work == Work::NoChangePlan {
            match self.plugin {
                Some(_) => self.backend.populate(&ws, resources)?,
                None => populate_floor(&ws, resources)?,
            }
        }
        Ok(ws)
    }

    /// Does the work, checks that it was done, and gives its CPU and wall time.
    fn work(&self, ws: &Workspace) -> Result<(f64, f64)> {
        let count = self.scenario.resources;
        let (args, verdict): (&[&str], _) = match self.scenario.work {
            Work::Plan => (&["plan"], format!("Plan: {count} to add")),
            Work::NoChangePlan => (&["plan"], "No changes.".to_owned()),
            Work::Apply => (&["apply", "-auto-approve"], format!("Resources: {count} added")),
        };
        let (before, start) = (meter::children()?.cpu, Instant::now());
        let output = ws.run(&[args, self.backend.flags()].concat())?;
        let (wall, after) = (start.elapsed(), meter::children()?.cpu);
        ensure!(output.stdout.contains(&verdict), "expected {verdict:?}, but {output}");
        if self.plugin.is_some() {
            self.backend.check(&output)?;
        }
        Ok((after - before, wall.as_secs_f64()))
    }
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

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn the_median_ignores_an_outlier() {
        assert_eq!(median(vec![90.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![90.0, 1.0, 2.0, 3.0]), 2.5);
    }
}
