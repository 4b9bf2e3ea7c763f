//! The providers that commands work on.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use interlock_test::Workspace;
use interlock_test::cargo::{self, Package, Providers};

#[cfg(unix)]
use crate::bench;
use crate::demo;

pub const IPAM: &str = "ipam";
pub const KUSTOMIZATION: &str = "kustomization";
pub const TMC: &str = "tanzu-mission-control";

/// The providers that have a demo and benchmarks. To build, install or release, use [`shipped`].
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
        format!(
            "{name:?} is not in the table of xtask/src/providers.rs; choose from: {}",
            names.join(", ")
        )
    })
}

/// A package that builds a provider.
pub struct Crate {
    /// The provider's type.
    pub name: &'static str,
    pub package: &'static Package,
}

impl Crate {
    /// Its `docs` or `examples`. Those of `providers/` are kept at the top of the workspace.
    pub fn folder(&self, kind: &str) -> Result<PathBuf> {
        let root = &cargo::project()?.root;
        Ok(if self.package.folder.starts_with(root.join("providers")) {
            root.join(kind).join(self.name)
        } else {
            self.package.folder.join(kind)
        })
    }
}

/// Every package with a provider's binary, those that only tests use included.
pub fn crates() -> Result<impl Iterator<Item = Crate>> {
    let packages = cargo::project()?.packages.iter();
    Ok(packages.filter_map(|package| Some(Crate { name: package.provider.as_deref()?, package })))
}

/// The providers that users get: those in `providers/`, or the top package of an outside crate.
pub fn shipped() -> Result<Vec<Crate>> {
    let root = &cargo::project()?.root;
    let is_shipped = |Crate { package, .. }: &Crate| {
        package.folder == *root || package.folder.starts_with(root.join("providers"))
    };
    let shipped: Vec<_> = crates()?.filter(is_shipped).collect();
    ensure!(!shipped.is_empty(), "{} holds no provider", root.display());
    Ok(shipped)
}

/// The shipped providers that `names` picks, or all if it is empty.
pub fn chosen(names: &[String]) -> Result<Vec<Crate>> {
    let mut providers = shipped()?;
    let all: Vec<_> = providers.iter().map(|provider| provider.name).collect();
    let names: Vec<_> = names.iter().map(|name| type_name(name)).collect();
    if let Some(name) = names.iter().find(|name| !all.contains(name)) {
        bail!("there is no provider {name:?}; choose from: {}", all.join(", "));
    }
    providers.retain(|provider| names.is_empty() || names.contains(&provider.name));
    Ok(providers)
}

/// The binaries that users run, optimised.
pub fn build_release<'a>(providers: impl IntoIterator<Item = &'a Crate>) -> Result<Providers> {
    let mut args = vec!["--release".to_owned()];
    for provider in providers {
        args.push(format!("--package={}", provider.package.name));
    }
    Providers::build(&args)
}
