//! Every row of the benchmark, whichever way it is measured.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use interlock_services::kustomize::{Corpus, sha256};
use interlock_support::providers::{IPAM, KUSTOMIZATION};
use interlock_tasks::{Program, Provider, build_as_released};
use interlock_test::Cli;
use interlock_test::cargo::{PREBUILT, Providers};

use super::contender::Trial;
use super::results::{Label, Row};
use super::{Scale, Scenario, Work, engine, ipam_stores, kustomization};
use crate::providers;

const ENGINE: &str = "interlock-kustomize";

pub struct Job {
    pub provider: &'static str,
    pub label: Label,
    rounds: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Scenario(&'static Scenario, Cli),
    Stores(&'static ipam_stores::Comparison),
    Engine(&'static engine::Comparison),
}

/// The binaries under test. All are built before anything is measured.
pub struct Programs {
    ours: Providers,
    peers: Option<Providers>,
}

impl Programs {
    /// Ours are the programs that `dist` ships, and the engine built in the same way.
    pub fn build(peers: Option<Providers>) -> Result<Self> {
        let folder = match env::var_os(PREBUILT) {
            Some(folder) => folder.into(),
            None => {
                // Each is built as its users build it. In one build, Cargo would merge their features.
                build_as_released(&[Program { package: ENGINE.into(), binary: ENGINE.into() }])?;
                build_as_released(&Vec::from_iter(Provider::all()?.iter().map(Program::from)))?
            }
        };
        Ok(Self { ours: Providers::in_folder(&folder)?, peers })
    }
}

/// The rows of a default run, or else all that can run under `only`.
pub fn all(only: Option<Cli>) -> Vec<Job> {
    let mut jobs = Vec::new();
    for provider in providers::ALL {
        let mut add = |kind| jobs.push(Job::new(provider.name, kind));
        for scenario in provider.scenarios {
            let suits = |cli: &Cli| match only {
                Some(only) if only != *cli => false,
                Some(_) if scenario.work != Work::Apply => true,
                _ => scenario.clis.contains(cli),
            };
            Cli::ALL.into_iter().filter(suits).for_each(|cli| add(Kind::Scenario(scenario, cli)));
        }
        if provider.name == IPAM {
            let stores = ipam_stores::COMPARISONS.iter();
            stores.filter(|c| only.is_none_or(|cli| cli == c.cli)).map(Kind::Stores).for_each(add);
        } else if provider.name == KUSTOMIZATION {
            engine::COMPARISONS.iter().map(Kind::Engine).for_each(add);
        }
    }
    jobs
}

impl Job {
    fn new(provider: &'static str, kind: Kind) -> Self {
        let (table, title, cli, rounds, grows_from, headline) = match kind {
            Kind::Scenario(s, cli) => {
                (provider, s.title, Some(cli), s.rounds, s.grows_from, s.headline)
            }
            Kind::Stores(c) => ("postgresql", c.title, Some(c.cli), c.rounds, None, None),
            Kind::Engine(c) => ("engine", c.title, None, c.rounds, c.grows_from, c.headline),
        };
        let cli = cli.map(|cli| if cli == Cli::Tofu { "OpenTofu" } else { "Terraform" });
        let [cli, grows_from, headline] = [cli, grows_from, headline].map(|s| s.map(Into::into));
        let label = Label { table: table.into(), title: title.into(), cli, grows_from, headline };
        Self { provider, label, rounds, kind }
    }

    /// What this machine lacks for the row, in sentences for the page.
    pub fn gaps(&self, peers: Option<&Providers>) -> Result<Vec<String>> {
        let mut gaps = Vec::new();
        if env::var_os(PREBUILT).is_some() {
            gaps.push(format!("Our binaries are those in `{PREBUILT}`, and may be unoptimised."));
        }
        if self.wants_upstream() && peers.and_then(|peers| peers.find(self.provider)).is_none() {
            let name = self.provider;
            gaps.push(format!(
                "Upstream is left out: `--peers` has no `terraform-provider-{name}`."
            ));
        }
        if self.lacks_server()? {
            gaps.push(
                "Without `ARGOCD_SERVER_BIN` the server is the simulator, and upstream, which needs \
                 gRPC, is left out."
                    .into(),
            );
        }
        let uses_corpus = match self.kind {
            Kind::Engine(comparison) => comparison.objects.is_none(),
            _ => self.label.title == kustomization::BUILDS,
        };
        if uses_corpus && Corpus::find()?.is_none() {
            gaps.push("Without `INTERLOCK_CORPUS`, no corpus target is built.".into());
        }
        Ok(gaps)
    }

    /// A hash of what the row's figures depend on, the machine aside.
    pub fn inputs(&self, programs: &Programs, rounds: Option<NonZeroUsize>) -> Result<String> {
        let rounds = rounds.map_or(self.rounds, NonZeroUsize::get);
        let mut text = format!("{rounds} {:?}", self.gaps(programs.peers.as_ref())?);
        for binary in [Some(self.ours(programs)?), self.upstream(programs)?].iter().flatten() {
            text += &sha256(&fs::read(binary).with_context(|| binary.display().to_string())?);
        }
        Ok(sha256(text.as_bytes()))
    }

    pub fn measure(
        &self,
        programs: &Programs,
        scale: Scale,
        rounds: Option<NonZeroUsize>,
    ) -> Result<Row> {
        let start = Instant::now();
        let (gaps, inputs) = (self.gaps(programs.peers.as_ref())?, self.inputs(programs, rounds)?);
        gaps.iter().for_each(|gap| eprintln!("  {gap}"));
        let (ours, rounds) = (self.ours(programs)?, rounds.map_or(self.rounds, NonZeroUsize::get));
        let measured = match self.kind {
            Kind::Scenario(scenario, cli) => Trial::start(self.provider, scenario, cli, scale)?
                .measure(&ours, self.upstream(programs)?.as_deref(), rounds)?,
            Kind::Stores(comparison) => comparison.measure(&ours, scale, rounds)?,
            Kind::Engine(comparison) => comparison.measure(&ours, scale, rounds)?,
        };
        let (label, seconds) = (self.label.clone(), start.elapsed().as_secs_f64());
        Ok(Row { label, measured, rounds, gaps, inputs, seconds })
    }

    fn ours(&self, programs: &Programs) -> Result<PathBuf> {
        match self.kind {
            Kind::Engine(_) => {
                programs.ours.program(ENGINE).context("no interlock-kustomize was built")
            }
            _ => programs.ours.get(self.provider),
        }
    }

    fn upstream(&self, programs: &Programs) -> Result<Option<PathBuf>> {
        let can_run = self.wants_upstream() && !self.lacks_server()?;
        Ok(programs.peers.as_ref().filter(|_| can_run).and_then(|peers| peers.find(self.provider)))
    }

    fn wants_upstream(&self) -> bool {
        matches!(self.kind, Kind::Scenario(scenario, _) if scenario.with_upstream)
    }

    fn lacks_server(&self) -> Result<bool> {
        Ok(self.provider == "argocd" && interlock_services::argocd::binary()?.is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{page, tables};

    #[test]
    fn every_measured_provider_has_a_headline_and_a_row_at_ten_times_the_size() {
        for provider in providers::ALL.iter().filter(|provider| !provider.scenarios.is_empty()) {
            let tenfold = |large: &Scenario| {
                provider.scenarios.iter().any(|usual| {
                    Some(usual.title) == large.grows_from
                        && large.resources + 10 > usual.resources * 10
                        && large.clis.iter().all(|cli| usual.clis.contains(cli))
                })
            };
            assert!(provider.scenarios.iter().any(tenfold), "{}", provider.name);
            assert!(provider.scenarios.iter().any(|s| s.headline.is_some()), "{}", provider.name);
        }
    }

    #[test]
    fn names_are_unique_and_growth_starts_from_a_row_that_exists() {
        let names = Vec::from_iter(all(None).iter().map(|job| job.label.name()));
        assert_eq!(tables::distinct(&names).len(), names.len());
        for Job { label, .. } in all(None) {
            if let Some(title) = label.grows_from.clone() {
                let usual = Label { title, ..label }.name();
                assert!(names.contains(&usual), "{usual}");
            }
        }
    }

    #[test]
    fn the_committed_page_has_a_place_for_every_block() {
        let mut names = Vec::from_iter(all(None).into_iter().map(|job| job.label.table));
        names.extend([tables::SETUP, tables::CHART, tables::GROWTH].map(String::from));
        let blocks = Vec::from_iter(names.into_iter().map(|name| (name, String::new())));
        let filled = page::fill(include_str!("../../../docs/benchmarks.md"), &blocks).unwrap();
        assert!(!filled.contains(page::ABSENT), "{filled}");
    }
}
