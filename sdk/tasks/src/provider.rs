//! The providers of the Cargo workspace, as their `Cargo.toml` files describe them.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::{self, Package, Providers};
use interlock_test::mirror;
use serde::Deserialize;

use crate::address;

/// A package that builds a provider.
///
/// ```
/// let ipam = interlock_tasks::Provider::named("ipam")?;
/// assert_eq!(ipam.address, "terraform.local/interlock/ipam");
/// # anyhow::Ok(())
/// ```
#[derive(Debug)]
pub struct Provider {
    /// The type: the last part of the address, and the prefix of resource names.
    pub name: &'static str,
    /// The `source` that configurations give.
    pub address: String,
    /// The package, whose version is the provider's.
    pub package: &'static Package,
}

/// `[package.metadata.provider]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    address: Option<String>,
}

impl Provider {
    /// The providers that users get: the workspace's top package, and those under `providers/`.
    pub fn all() -> Result<Vec<Self>> {
        let project = cargo::project()?;
        let mut all = Vec::new();
        for package in &project.packages {
            if package.folder == project.root
                || package.folder.starts_with(project.root.join("providers"))
            {
                all.extend(Self::of(package)?);
            }
        }
        ensure!(
            !all.is_empty(),
            "{} holds no provider. Its top package, or one under providers/, needs a binary named \
             terraform-provider-<type>",
            project.root.display()
        );
        Ok(all)
    }

    /// The provider with this type, or else the one in a folder of this name.
    pub fn named(name: &str) -> Result<Self> {
        let mut all = Self::all()?;
        let by_type = all.iter().position(|provider| provider.name == name);
        let by_folder = all.iter().position(|provider| provider.package.folder.ends_with(name));
        let index = by_type.or(by_folder.filter(|_| !name.is_empty())).with_context(|| {
            let names = Vec::from_iter(all.iter().map(|provider| provider.name));
            format!("there is no provider {name:?}; choose from: {}", names.join(", "))
        })?;
        Ok(all.swap_remove(index))
    }

    /// Builds the optimised binaries that users run.
    pub fn build_release<'a>(providers: impl IntoIterator<Item = &'a Self>) -> Result<Providers> {
        let mut args = vec!["--release".to_owned()];
        args.extend(providers.into_iter().map(Self::package_flag));
        Providers::build(&args)
    }

    /// The providers that `names` picks, each once, or all if it is empty.
    pub(crate) fn chosen(names: &[String]) -> Result<Vec<Self>> {
        let named = names.iter().map(|name| Ok(Self::named(name)?.name));
        let named = named.collect::<Result<Vec<_>>>()?;
        let mut providers = Self::all()?;
        providers.retain(|provider| named.is_empty() || named.contains(&provider.name));
        Ok(providers)
    }

    /// The provider that `package` builds, if it builds one.
    pub(crate) fn of(package: &'static Package) -> Result<Option<Self>> {
        let Some(name) = package.provider.as_deref() else { return Ok(None) };
        let address = declared_address(package, name).with_context(|| {
            let manifest = package.folder.join("Cargo.toml");
            format!("cannot use [package.metadata.provider] in {}", manifest.display())
        })?;
        Ok(Some(Self { name, address: address.unwrap_or_else(|| mirror::address(name)), package }))
    }

    /// Its `docs` or `examples`. Those of `providers/` are kept at the top of the workspace.
    pub(crate) fn folder(&self, kind: &str) -> Result<PathBuf> {
        let root = &cargo::project()?.root;
        Ok(if self.package.folder.starts_with(root.join("providers")) {
            root.join(kind).join(self.name)
        } else {
            self.package.folder.join(kind)
        })
    }

    /// The name of its binary, without a platform's suffix.
    pub(crate) fn binary(&self) -> String {
        format!("terraform-provider-{}", self.name)
    }

    /// The argument that selects it for Cargo.
    pub(crate) fn package_flag(&self) -> String {
        format!("--package={}", self.package.name)
    }
}

fn declared_address(package: &Package, name: &str) -> Result<Option<String>> {
    let Some(table) = package.metadata.get("provider") else { return Ok(None) };
    let Metadata { address } = Metadata::deserialize(table)?;
    if let Some(address) = &address {
        address::check(address, name)?;
    }
    Ok(address)
}
