//! One run of the CLI under faults, with an outside writer beside it and perhaps Ctrl-C.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use interlock_sim::Server;
use interlock_test::{Output, Running};

use super::service::{Deed, OUTSIDE, Service};
use super::weather::{Forecast, Weather};

/// A run that takes longer has hung.
pub const HANG: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_millis(10);
/// So that a slow run does not drown in them.
const MOST_DEEDS: usize = 12;

pub struct Storm {
    forecast: Forecast,
    /// Ctrl-C comes once the CLI has reported this many starts and ends of operations.
    interrupt_after: Option<usize>,
    /// Or it comes this long into an outage.
    patience: Duration,
    rng: Rng,
}

pub struct Aftermath {
    pub output: Output,
    pub was_interrupted: bool,
    pub had_outage: bool,
}

impl Storm {
    /// `items` is about how many will change.
    pub fn new(items: usize, mut rng: Rng) -> Self {
        let percent = [3, 8, 15][rng.usize(..3)];
        let (outage_after, interrupt_after) = match rng.u8(..10) {
            0..3 => (None, None),
            3..7 => (None, Some(rng.usize(1..=2 * items))),
            _ => (Some(rng.usize(..items * 3 / 2)), None),
        };
        let patience = Duration::from_millis([0, 400, 2000][rng.usize(..3)]);
        Self { forecast: Forecast { percent, outage_after }, interrupt_after, patience, rng }
    }

    pub fn blow(
        mut self,
        start: impl FnOnce() -> Result<Running>,
        service: &dyn Service,
        weather: &Weather,
        deeds: &mut Vec<Deed>,
    ) -> Result<Aftermath> {
        weather.set(self.forecast);
        let (mut run, started, earlier_deeds) = (start()?, Instant::now(), deeds.len());
        let (mut was_interrupted, mut was_cut, mut seen) = (false, false, 0);
        while !run.has_exited()? {
            ensure!(started.elapsed() < HANG, "hang: {}", run.kill()?);
            if weather.is_down() && !std::mem::replace(&mut was_cut, true) {
                service.server().into_iter().for_each(Server::cut_connections);
            }
            // Paced by the run's progress and not by a clock, so a slow machine gets the same.
            let shown = run.stdout()?;
            let events = ["start", "complete"]
                .map(|event| shown.matches(&format!(r#""type":"apply_{event}""#)).count());
            let events: usize = events.iter().sum();
            let is_due = weather.outage_began().is_some_and(|at| at.elapsed() >= self.patience)
                || self.interrupt_after.is_some_and(|n| events >= n);
            if is_due && !was_interrupted {
                // It fails only if the run has just ended.
                was_interrupted = run.interrupt().is_ok();
            }
            if seen == events {
                thread::sleep(TICK);
                continue;
            }
            seen += 1;
            match self.rng.u8(..12) {
                0 => service.expire_tokens()?,
                1..4 if deeds.len() - earlier_deeds < MOST_DEEDS => {
                    let mark = format!("{OUTSIDE}-{:03}", deeds.len());
                    deeds.extend(service.meddle(&mark, &mut self.rng)?);
                }
                _ => {}
            }
        }
        let had_outage = weather.outage_began().is_some();
        weather.set(Forecast::default());
        Ok(Aftermath { output: run.wait()?, was_interrupted, had_outage })
    }
}
