//! `cargo xtask docs`: registry-format pages, from each provider's schema and examples.

mod folder;
mod page;
mod reference;
mod schema;
mod sections;

use std::path::Path;

use anyhow::{Context, Result};
use interlock_test::{Cli, Workspace, mirror};
use serde::Deserialize;

use crate::{new, providers};

pub fn run(root: &Path, check: bool) -> Result<()> {
    let mut documented = providers::shipped()?;
    let template = root.join(new::TEMPLATE);
    documented.extend(providers::crates()?.filter(|found| found.package.folder == template));
    let names: Vec<_> = documented.iter().map(|provider| provider.name).collect();
    // OpenTofu does not report identities.
    let schemas = Workspace::new(Cli::Terraform, &names)?.schemas()?;
    for provider in &documented {
        let name = provider.name;
        let schema =
            schema::Provider::deserialize(&schemas["provider_schemas"][mirror::address(name)])
                .with_context(|| format!("cannot read the schema of {name}"))?;
        let pages = page::all(name, &schema, &provider.folder("examples")?)?;
        let docs = provider.folder("docs")?;
        if check {
            folder::check(&docs, &pages)?
        } else {
            folder::write(&docs, &pages)?
        }
        eprintln!("{}: {} pages are up to date", docs.strip_prefix(root)?.display(), pages.len());
    }
    Ok(())
}
