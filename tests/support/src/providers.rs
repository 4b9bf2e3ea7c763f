//! This workspace's providers, by the names that commands take.

use anyhow::{Context, Result};
use interlock_test::cargo::Providers;

/// The IPAM provider's type.
pub const IPAM: &str = "ipam";
/// The kustomization provider's type.
pub const KUSTOMIZATION: &str = "kustomization";
/// The Tanzu Mission Control provider's type, for which commands also take `tmc`.
pub const TMC: &str = "tanzu-mission-control";

/// The row of `table` for the provider `name`. The error names `file`, which holds the table.
pub fn find<'a, Row>(
    table: &'a [Row],
    provider: impl Fn(&Row) -> &str,
    name: &str,
    file: &str,
) -> Result<&'a Row> {
    let wanted = if name == "tmc" { TMC } else { name };
    table.iter().find(|row| provider(row) == wanted).with_context(|| {
        let names = Vec::from_iter(table.iter().map(provider));
        format!("{name:?} is not in the table of {file}; choose from: {}", names.join(", "))
    })
}

/// Debug builds of these providers.
pub fn build<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Providers> {
    // `--examples` gives dependencies the features that tests need, so nothing compiles twice.
    let mut args = vec!["--workspace".to_owned(), "--examples".to_owned()];
    args.extend(names.into_iter().map(|name| format!("--bin=terraform-provider-{name}")));
    Providers::build(&args)
}
