//! The providers that every command works on. A new provider adds one row.

use anyhow::{Context, Result};
use interlock_test::Workspace;
use interlock_test::cargo::Providers;

#[cfg(unix)]
use crate::bench;
use crate::demo;

pub const IPAM: &str = "ipam";
pub const KUSTOMIZATION: &str = "kustomization";
pub const TMC: &str = "tanzu-mission-control";

pub static ALL: &[Provider] = &[
    Provider {
        name: "argocd",
        demo: demo::argocd::run,
        #[cfg(unix)]
        bench: bench::argocd::SCENARIOS,
    },
    Provider {
        name: "citrix",
        demo: demo::citrix::run,
        #[cfg(unix)]
        bench: bench::citrix::SCENARIOS,
    },
    Provider {
        name: IPAM,
        demo: demo::ipam::run,
        #[cfg(unix)]
        bench: bench::ipam::SCENARIOS,
    },
    Provider {
        name: KUSTOMIZATION,
        demo: demo::kustomization::run,
        #[cfg(unix)]
        bench: bench::kustomization::SCENARIOS,
    },
    Provider {
        name: TMC,
        demo: demo::tmc::run,
        #[cfg(unix)]
        bench: bench::tmc::SCENARIOS,
    },
];

pub struct Provider {
    /// The type: the last part of the address, and the prefix of resource names.
    pub name: &'static str,
    /// Runs the showcase in a workspace that already requires the provider.
    pub demo: fn(&mut Workspace) -> Result<()>,
    #[cfg(unix)]
    pub bench: &'static [bench::Scenario],
}

/// The type that a name on the command line stands for.
pub fn type_name(name: &str) -> &str {
    if name == "tmc" { TMC } else { name }
}

pub fn named(name: &str) -> Result<&'static Provider> {
    ALL.iter().find(|provider| provider.name == type_name(name)).with_context(|| {
        let names: Vec<_> = ALL.iter().map(|provider| provider.name).collect();
        format!("there is no provider {name:?}; choose from: {}", names.join(", "))
    })
}

/// The binaries that users run, optimised.
pub fn build_release() -> Result<Providers> {
    let mut args = vec!["--release".to_owned()];
    args.extend(ALL.iter().map(|provider| format!("--package=interlock-{}", provider.name)));
    Providers::build(&args)
}
