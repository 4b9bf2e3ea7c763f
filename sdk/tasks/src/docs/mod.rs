//! `cargo xtask docs`: registry-format pages, from each provider's schema and examples.

mod example;
mod folder;
mod markdown;
mod page;
mod reference;
mod schema;
mod sections;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Cli, Workspace};
use semver::Version;
use serde::Deserialize;
use serde_json::Value;

use self::folder::Folder;
use crate::{Provider, new};

#[derive(clap::Args)]
pub struct Options {
    /// Fail if a page is stale instead of writing it
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let project = cargo::project()?;
    let mut providers = Provider::all()?;
    let template = project.root.join(new::TEMPLATES).join("provider");
    if let Some(package) = project.packages.iter().find(|package| package.folder == template) {
        providers.extend(Provider::of(package)?);
    }
    let schemas = schemas(&providers)?;
    for provider in &providers {
        let name = provider.name;
        let schema = schema::Provider::deserialize(&schemas["provider_schemas"][&provider.address])
            .with_context(|| format!("cannot read the schema of {name}"))?;
        let examples = provider.folder("examples")?;
        example::expect_source(&examples.join(page::PROVIDER_EXAMPLE), &provider.address)?;
        let pages = page::all(name, &schema, &examples)?;

        let docs = provider.folder("docs")?;
        let folder = Folder::compare(&docs, &pages)?;
        if options.check {
            folder.check()?;
        } else {
            folder.write()?;
        }
        let shown = docs.strip_prefix(&project.root).unwrap_or(&docs);
        for name in &folder.hand_written {
            eprintln!(
                "{} was not generated, so it is left alone. Delete it to get the generated page.",
                shown.join(name).display()
            );
        }
        let generated = pages.len() - folder.hand_written.len();
        eprintln!("{}: {generated} pages are up to date", shown.display());
    }
    Ok(())
}

/// The output of `providers schema -json`. OpenTofu's lacks identities, list resources and actions.
fn schemas(providers: &[Provider]) -> Result<Value> {
    let terraform = Cli::Terraform.tool();
    let version = terraform.version()?;
    ensure!(
        reports_every_kind(&version),
        "{} is {version}, whose schemas leave out list resources and actions. Put Terraform 1.14 \
         or later first on PATH, or name it in {}",
        terraform.path()?.display(),
        terraform.variable()
    );
    // `--examples` gives dependencies the features that tests need, so nothing compiles twice.
    let mut args = vec!["--workspace".to_owned(), "--examples".to_owned()];
    args.extend(providers.iter().map(|provider| format!("--bin={}", provider.binary())));
    let built = Providers::build(&args)?;
    let mut ws = Workspace::empty(Cli::Terraform)?;
    for provider in providers {
        ws.provider(provider.name, &provider.address, &built.get(provider.name)?)?;
    }
    ws.schemas()
}

fn reports_every_kind(version: &str) -> bool {
    let version = version.strip_prefix("Terraform v").and_then(|text| Version::parse(text).ok());
    version.is_some_and(|version| (version.major, version.minor) >= (1, 14))
}

#[cfg(test)]
mod tests {
    use super::reports_every_kind;

    #[test]
    fn only_terraform_from_1_14_reports_every_kind() {
        for version in ["Terraform v1.14.0-rc1", "Terraform v1.15.5", "Terraform v2.0.0"] {
            assert!(reports_every_kind(version), "{version}");
        }
        for version in ["Terraform v1.13.5", "Terraform v1.9.8", "OpenTofu v1.14.0", ""] {
            assert!(!reports_every_kind(version), "{version}");
        }
    }
}
