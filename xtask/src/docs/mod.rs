//! `cargo xtask docs`: registry-format pages, from each provider's schema and examples.

mod folder;
mod page;
mod reference;
mod schema;

use std::path::Path;

use anyhow::{Context, Result};
use interlock_test::{Workspace, mirror};
use serde::Deserialize;

use crate::{host, providers};

pub fn run(root: &Path, check: bool) -> Result<()> {
    let names: Vec<_> = providers::ALL.iter().map(|provider| provider.name).collect();
    let schemas = Workspace::new(host::any()?, &names)?.schemas()?;
    for name in names {
        let schema =
            schema::Provider::deserialize(&schemas["provider_schemas"][mirror::address(name)])
                .with_context(|| format!("cannot read the schema of {name}"))?;
        let pages = page::all(name, &schema, &root.join("examples").join(name))?;
        let docs = root.join("docs").join(name);
        if check {
            folder::check(&docs, &pages)?
        } else {
            folder::write(&docs, &pages)?
        }
        eprintln!("docs/{name}: {} pages are up to date", pages.len());
    }
    Ok(())
}
