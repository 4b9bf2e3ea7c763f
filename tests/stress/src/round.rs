//! One round: a new service and workspace, taken through an apply, changes and a destroy.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use interlock_sim::{ANY, Call};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Cli, Output, State, Workspace, mirror, poll_until};
use serde_json::{Value, json};

use super::checks::{self, Held};
use super::service::{Deed, Live, Service, text};
use super::services::{Servers, Subject};
use super::storm::{Aftermath, HANG, Storm};
use super::tally::Tally;
use super::weather::Weather;
use super::wishes::Wishes;

const LOG: &str = "trace.log";
const PASSPHRASE: &str = "open-sesame-";
pub const APPLY: [&str; 4] = ["apply", "-auto-approve", "-json", "-parallelism=50"];
const PLAN: [&str; 3] = ["plan", "-json", "-parallelism=50"];

pub struct Round<'a> {
    pub subject: &'a Subject,
    pub seed: u64,
    pub cli: Cli,
    pub items: usize,
}

struct Play<'a> {
    round: &'a Round<'a>,
    ws: Workspace,
    service: Box<dyn Service>,
    weather: Weather,
    wishes: Wishes,
    deeds: Vec<Deed>,
    /// Set for the last step.
    is_destroying: bool,
    runs: usize,
    tally: &'a mut Tally,
}

/// The objects that `state` stands for.
pub fn held(state: &State, service: &dyn Service) -> Result<Vec<Held>> {
    let mut held = Vec::new();
    for address in state.addresses() {
        let (instance, kind) = (state.instance(address)?, address.split('.').next());
        let private = BASE64_STANDARD.decode(text(&instance["private"]))?;
        let private: Value = serde_json::from_slice(&private).unwrap_or_default();
        for (keys, is_retiring) in [
            (service.held(kind.unwrap_or_default(), &instance["attributes"]), false),
            (service.retiring(&private), true),
        ] {
            let each = |key| Held { address: address.to_owned(), key, is_retiring };
            held.extend(keys.into_iter().map(each));
        }
    }
    Ok(held)
}

impl Round<'_> {
    pub fn play(
        &self,
        binaries: &Providers,
        servers: &mut Servers,
        tally: &mut Tally,
    ) -> Result<()> {
        let Self { subject: Subject { provider, start }, seed, cli, items } = *self;
        let mut rng = Rng::with_seed(seed);
        let (weather, wishes) = (Weather::new(rng.fork()), Wishes::new(items, &mut rng));
        let service = start(servers, &weather, seed)?;
        let mut ws = Workspace::empty(cli)?;
        ws.provider(provider, &mirror::address(provider), &binaries.get(provider)?)?;
        ws.deadline(HANG).init()?;
        let log = ws.path(LOG);
        ws.env("TF_LOG", "trace").env("TF_LOG_PATH", log).env("TF_VAR_passphrase", PASSPHRASE);
        ws.write("variables.tf", r#"variable "passphrase" { sensitive = true }"#)?;

        let (deeds, is_destroying, runs) = Default::default();
        let mut play =
            Play { round: self, ws, service, weather, wishes, deeds, is_destroying, runs, tally };
        let result = play.steps(rng);
        play.count_calls();
        result.map_err(|error| {
            let kept = play.keep().map(|folder| folder.display().to_string());
            anyhow!(
                "{error:#}\n  Repeat: cargo xtask stress {provider} --seed {seed} --rounds 1 \
                 --items {items} --cli {cli} --only faults\n  Kept: {}",
                kept.unwrap_or_else(|error| format!("nothing ({error:#})"))
            )
        })
    }
}

impl Play<'_> {
    fn steps(&mut self, mut rng: Rng) -> Result<()> {
        let last = rng.usize(2..=3);
        for step in 0..=last {
            self.is_destroying = step == last;
            if step > 0 && !self.is_destroying {
                self.wishes.change(&mut rng);
            }
            let name = if self.is_destroying { "destroy" } else { "apply" };
            let place = format!("step {} ({name})", step + 1);
            let storm = Storm::new(self.round.items, rng.fork());
            self.weather_the(storm, &place).context(place.clone())?;
            // A user may also go on to the next change with the last one half done.
            if self.is_destroying || rng.u8(..4) > 0 {
                self.converge().context(format!("the rerun of {place}"))?;
            }
        }
        Ok(())
    }

    fn weather_the(&mut self, storm: Storm, place: &str) -> Result<()> {
        let declared = self.configure(true)?;
        let (tainted_before, earlier_deeds) = (self.tainted()?, self.deeds.len());
        let args = self.arguments(&APPLY);
        let Aftermath { output, was_interrupted, had_outage } =
            storm.blow(|| self.ws.spawn(&args), &*self.service, &self.weather, &mut self.deeds)?;
        let mut tainted = self.tainted()?;
        tainted.retain(|address| !tainted_before.contains(address));
        let (deeds, operations) = (&self.deeds[earlier_deeds..], output.messages("apply_start"));
        let has_removals = deeds.iter().any(|deed| matches!(deed, Deed::Removed));
        self.tally.runs += 1;
        self.tally.operations += operations.count();
        self.tally.outside_writes += deeds.len();
        self.tally.interrupts += usize::from(was_interrupted);
        self.tally.in_doubt += tainted.len();

        let (live, held) = self.inspect(&output)?;
        checks::doubt_reported(&output, &tainted)?;
        let ending = match (had_outage, was_interrupted, output.status.success()) {
            (true, ..) => "outage".to_owned(),
            (_, true, _) => "Ctrl-C".to_owned(),
            (.., true) => {
                if !has_removals {
                    checks::as_declared(&live, &held, &self.deeds, &declared)?;
                }
                "succeeded".to_owned()
            }
            (.., false) => {
                self.tally.gave_up += 1;
                format!("failed: {}", output.errors().lines().next().unwrap_or_default())
            }
        };
        let Round { subject, seed, cli, .. } = self.round;
        eprintln!("{}, seed {seed}, {cli}, {place}: {ending}", subject.provider);
        Ok(())
    }

    /// With no faults, one run finishes the job and leaves nothing to plan.
    fn converge(&mut self) -> Result<()> {
        let declared = self.configure(false)?;
        let rerun = self.ws.try_run(&self.arguments(&APPLY)).context("hang")?;
        let (live, held) = self.inspect(&rerun)?;
        ensure!(rerun.status.success(), "convergence: it failed:\n{}", rerun.errors());
        checks::as_declared(&live, &held, &self.deeds, &declared)?;
        if !checks::changed_nothing(&rerun) {
            let plan = self.ws.try_run(&self.arguments(&PLAN)).context("hang")?;
            self.inspect(&plan)?;
            let changes = plan.messages("planned_change").map(|line| text(&line["@message"]));
            ensure!(
                checks::changed_nothing(&plan),
                "convergence: the next plan is not empty: {}{}",
                changes.collect::<Vec<_>>().join(", "),
                plan.errors()
            );
        }
        Ok(())
    }

    fn arguments(&self, command: &[&'static str]) -> Vec<&'static str> {
        command.iter().copied().chain(self.is_destroying.then_some("-destroy")).collect()
    }

    /// Writes the configuration, and gives the objects that the next run should leave.
    fn configure(&mut self, has_faults: bool) -> Result<Vec<(String, String)>> {
        self.service.connect(&mut self.ws, has_faults)?;
        let declared = self.wishes.items().map(|item| self.service.declare(item, has_faults));
        let (hcl, objects): (String, Vec<_>) = declared.map(|it| (it.hcl, it.objects)).unzip();
        self.ws.config(hcl)?;
        Ok(if self.is_destroying { Vec::new() } else { objects.concat() })
    }

    /// The checks that hold after every run, however it ended.
    fn inspect(&mut self, output: &Output) -> Result<(Vec<Live>, Vec<Held>)> {
        self.runs += 1;
        let record = |name: &str| self.ws.path(format!("run-{:02}.{name}", self.runs));
        fs::write(record("output"), output.to_string())?;
        fs::rename(self.ws.path(LOG), record(LOG))?;
        fs::write(record("state"), self.ws.state()?.json.to_string())?;
        let log = fs::read(record(LOG))?;
        let log = String::from_utf8_lossy(&log);
        checks::no_crash(output, &log)?;
        let secrets = [self.service.secrets(), vec![PASSPHRASE.to_owned()]].concat();
        checks::no_secret(output, &log, self.round.subject.provider, &secrets)?;

        // A write goes on at the service after its connection was cut.
        poll_until("the service's last calls", || Ok(self.calls().all(|it| it.ended.is_some())))?;
        let (live, held) = (self.service.live()?, held(&self.ws.state()?, &*self.service)?);
        checks::nothing_doubled(&live, &held)?;
        checks::nothing_leaked(&live, &held, &self.deeds)?;
        checks::outside_work_intact(&live, &self.deeds)?;
        Ok((live, held))
    }

    fn tainted(&self) -> Result<Vec<String>> {
        let state = self.ws.state()?;
        let tainted =
            state.addresses().into_iter().filter(|it| state.is_tainted(it).is_ok_and(|t| t));
        Ok(tainted.map(str::to_owned).collect())
    }

    fn calls(&self) -> impl Iterator<Item = Call> {
        self.service.server().into_iter().flat_map(|server| server.journal().calls(ANY))
    }

    fn count_calls(&mut self) {
        self.weather.add_to(self.tally);
        self.tally.expired_tokens += self.calls().filter(|call| call.status == Some(401)).count();
    }

    /// Saves the workspace's files, and what the service holds and was asked.
    fn keep(&self) -> Result<PathBuf> {
        let parent = cargo::project()?.target.join("stress");
        fs::create_dir_all(&parent)?;
        let prefix = format!("{}-{}-", self.round.subject.provider, self.round.seed);
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep();
        for entry in fs::read_dir(self.ws.dir())? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                fs::copy(entry.path(), folder.join(entry.file_name()))?;
            }
        }
        let calls =
            self.calls().map(|call| format!("{} {} {:?}", call.method, call.target(), call.status));
        let live = self.service.live().map_err(|error| format!("{error:#}"));
        let service = json!({"live": live, "outside": self.deeds, "calls": Vec::from_iter(calls)});
        fs::write(folder.join("service.json"), format!("{service:#}"))?;
        Ok(folder)
    }
}
