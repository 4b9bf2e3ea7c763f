//! A round in which runs are killed, a folder is lost, a block is renamed and a rival state has the
//! same names. The service has no faults, and the state is in a remote backend.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use interlock_sim::{ANY, StateBackend};
use interlock_test::cargo::Providers;
use interlock_test::{Blow, Output, State, Workspace, mirror, poll_until};

use super::checks::{self, Held};
use super::round::{APPLY, Round, held};
use super::service::{Live, Service};
use super::services::{Servers, Subject};
use super::storm::HANG;
use super::tally::Tally;
use super::weather::Weather;
use super::wishes::Wishes;

const OURS: &str = "ours";
const RIVALS: &str = "rivals";
const DESTROY: [&str; 4] = ["destroy", "-auto-approve", "-json", "-parallelism=50"];

struct Play<'a> {
    round: &'a Round<'a>,
    binary: PathBuf,
    backend: StateBackend,
    service: Box<dyn Service>,
    wishes: Wishes,
    rng: Rng,
    tally: &'a mut Tally,
}

pub fn play(
    round: &Round,
    binaries: &Providers,
    servers: &mut Servers,
    tally: &mut Tally,
) -> Result<()> {
    let Round { subject: Subject { provider, start }, seed, cli, items } = *round;
    let mut rng = Rng::with_seed(seed);
    let (weather, wishes) = (Weather::new(rng.fork()), Wishes::new(items, &mut rng));
    let (service, backend) = (start(servers, &weather, seed)?, StateBackend::start()?);
    let binary = binaries.get(provider)?;
    let mut play = Play { round, binary, backend, service, wishes, rng, tally };
    let result = play.steps();
    weather.add_to(play.tally);
    result.map_err(|error| {
        anyhow!(
            "{error:#}\n  Repeat: cargo xtask stress {provider} --seed {seed} --rounds 1 \
             --items {items} --cli {cli} --only kills"
        )
    })
}

impl Play<'_> {
    fn steps(&mut self) -> Result<()> {
        let ws = self.workspace(OURS)?;
        for step in 1..=3 {
            if step > 1 {
                self.wishes.change(&mut self.rng);
            }
            let declared = self.configure(&ws)?;
            self.kill_and_rerun(&ws, &APPLY, &declared).context(format!("step {step} (apply)"))?;
        }
        self.rename(&ws).context("a rename")?;
        let rival = self.workspace(RIVALS)?;
        let declared = self.configure(&rival)?;
        self.leaves_all_alone(&rival, &APPLY).context("the rival's apply")?;

        let backup = self.backend.state(OURS);
        self.kill_and_rerun(&ws, &DESTROY, &[]).context("the destroy")?;
        self.finish(&rival, &APPLY)?;
        checks::as_declared(&self.live()?, &self.held(RIVALS)?, &[], &declared)?;
        self.backend.restore(OURS, backup);
        let stale = self.leaves_all_alone(&ws, &DESTROY).context("a destroy from a stale state")?;
        ensure!(stale.status.success(), "convergence: a stale destroy failed:\n{}", stale.errors());
        self.finish(&rival, &DESTROY)?;
        checks::as_declared(&self.live()?, &[], &[], &[])
    }

    fn workspace(&self, state: &str) -> Result<Workspace> {
        let (mut ws, provider) = (Workspace::empty(self.round.cli)?, self.round.subject.provider);
        ws.provider(provider, &mirror::address(provider), &self.binary)?;
        ws.deadline(HANG).env("TF_VAR_passphrase", "open-sesame-");
        ws.write("variables.tf", r#"variable "passphrase" { sensitive = true }"#)?;
        ws.write("backend.tf", self.backend.block(state))?;
        self.service.connect(&mut ws, false)?;
        Ok(ws)
    }

    fn configure(&self, ws: &Workspace) -> Result<Vec<(String, String)>> {
        let declared = self.wishes.items().map(|item| self.service.declare(item, false));
        let (hcl, objects): (String, Vec<_>) = declared.map(|it| (it.hcl, it.objects)).unzip();
        ws.config(hcl)?;
        Ok(objects.concat())
    }

    fn kill_and_rerun(
        &mut self,
        ws: &Workspace,
        command: &[&str],
        declared: &[(String, String)],
    ) -> Result<()> {
        let before = self.live()?;
        let blow = self.strike(ws, command)?;
        let mut made = self.live()?;
        made.retain(|it| before.iter().all(|old| old.lasting_id() != it.lasting_id()));
        if self.rng.bool() {
            ws.lose_data_folder()?;
            self.tally.lost_folders += 1;
        }
        let rerun = self.finish(ws, command).context(format!("after {blow:?}"))?;
        self.tally.resumed += rerun.warnings().matches("Resumed an earlier run").count();

        let (live, held) = (self.live()?, self.held(OURS)?);
        for object in &made {
            let is_wanted = declared.iter().any(|(name, _)| *name == object.name);
            let is_kept = live.iter().any(|it| it.lasting_id() == object.lasting_id());
            let may_go = !is_wanted || self.service.is_nameless(object);
            ensure!(is_kept || may_go, "rebuilt: {} after {blow:?}", object.name);
        }
        let is_leftover =
            |it: &&Live| self.service.is_nameless(it) && !held.iter().any(|held| held.is(it));
        let leftovers: Vec<&Live> = live.iter().filter(is_leftover).collect();
        if !leftovers.is_empty() {
            checks::leftovers_reported(&rerun, &leftovers)?;
            self.free(ws)?;
            self.tally.leftovers += leftovers.len();
        }
        let live = self.live()?;
        checks::nothing_doubled(&live, &held)
            .and_then(|()| checks::nothing_leaked(&live, &held, &[]))
            .and_then(|()| checks::as_declared(&live, &held, &[], declared))
            .context(format!("after {blow:?}"))
    }

    /// The blow comes once the CLI has reported a random number of operations as complete. Others
    /// are then half done.
    fn strike(&mut self, ws: &Workspace, command: &[&str]) -> Result<Blow> {
        let blow = Blow::ALL[self.rng.usize(..Blow::ALL.len())];
        let (mut run, due) = (ws.spawn(command)?, self.rng.usize(1..=self.round.items.div_ceil(3)));
        while !run.has_exited()?
            && run.stdout()?.matches(r#""type":"apply_complete""#).count() < due
        {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let output = run.end_with(blow)?;
        self.tally.operations += output.messages("apply_start").count();
        if !output.status.success() {
            *self.tally.blows.entry(format!("{blow:?}")).or_default() += 1;
        }
        Ok(blow)
    }

    fn finish(&mut self, ws: &Workspace, command: &[&str]) -> Result<Output> {
        let output = ws.try_run(command).context("hang")?;
        self.tally.operations += output.messages("apply_start").count();
        ensure!(output.status.success(), "convergence: it failed:\n{}", output.errors());
        Ok(output)
    }

    /// Runs the `leftovers` command with the arguments of the provider's block.
    fn free(&self, ws: &Workspace) -> Result<()> {
        ws.write("pulled.json", self.backend.state(OURS))?;
        let block = ws.read("provider.tf")?;
        let settings = block.lines().filter_map(|line| line.trim().split_once(" = "));
        let settings: Vec<_> =
            settings.map(|(name, value)| format!("{name}={}", value.trim_matches('"'))).collect();
        let mut arguments = vec!["leftovers", "--free", "pulled.json"];
        arguments.extend(settings.iter().map(String::as_str));
        ws.run_program(&self.binary, &arguments)?.success().map(drop)
    }

    /// Moving a resource in the state is renaming its block the other way.
    fn rename(&mut self, ws: &Workspace) -> Result<()> {
        let (live, mut held) = (self.live()?, self.held(OURS)?);
        held.retain(|held| live.iter().any(|it| held.is(it) && !self.service.is_nameless(it)));
        let Some(Held { address, .. }) = self.rng.choice(held) else { return Ok(()) };
        let old = format!("{address}_before");
        ws.run(&["state", "mv", &address, &old])?;
        let output = self.leaves_all_alone(ws, &APPLY)?;
        ensure!(output.errors().contains("`moved`"), "rename: {address} is not refused:\n{output}");
        self.tally.renames += 1;
        ws.run(&["state", "mv", &old, &address]).map(drop)
    }

    fn leaves_all_alone(&self, ws: &Workspace, command: &[&str]) -> Result<Output> {
        let before = self.live()?;
        let output = ws.try_run(command).context("hang")?;
        checks::untouched(&before, &self.live()?)?;
        Ok(output)
    }

    /// A write goes on at the service after its sender was killed.
    fn live(&self) -> Result<Vec<Live>> {
        let calls = || self.service.server().into_iter().flat_map(|it| it.journal().calls(ANY));
        poll_until("the service's last calls", || Ok(calls().all(|call| call.ended.is_some())))?;
        self.service.live()
    }

    fn held(&self, state: &str) -> Result<Vec<Held>> {
        held(&State::parse(&self.backend.state(state))?, &*self.service)
    }
}
