//! The providers that have benchmarks.

use anyhow::Result;
use interlock_support::providers::{self, IPAM, KUSTOMIZATION, TMC};

use crate::{Scenario, argocd, citrix, ipam, kustomization, tmc};

/// A provider joins the benchmarks with a file of scenarios and a row here.
pub static ALL: &[Subject] = &[
    Subject { name: "argocd", scenarios: argocd::SCENARIOS },
    Subject { name: "citrix", scenarios: citrix::SCENARIOS },
    Subject { name: IPAM, scenarios: ipam::SCENARIOS },
    Subject { name: KUSTOMIZATION, scenarios: kustomization::SCENARIOS },
    Subject { name: TMC, scenarios: tmc::SCENARIOS },
];

pub struct Subject {
    pub name: &'static str,
    pub scenarios: &'static [Scenario],
}

pub fn named(name: &str) -> Result<&'static Subject> {
    providers::find(ALL, |subject| subject.name, name, file!())
}
