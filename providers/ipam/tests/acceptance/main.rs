//! The IPAM provider, as its users see it.

// The bans protect a provider's process, and these tests run outside it.
#![allow(clippy::disallowed_macros, clippy::disallowed_methods)]

#[macro_use]
mod setup;

mod addresses;
mod bad_input;
mod check;
mod claims;
mod concurrency;
mod database;
mod examples;
mod import;
#[cfg(unix)]
mod interruption;
mod leftovers;
mod lifecycle;
mod lookups;
mod nested_pools;
mod placement;
#[cfg(unix)]
mod postgres;
mod query;
mod recovery;
mod released;
mod store;
mod store_file;
#[cfg(unix)]
mod store_names;
mod upstream;
mod widening;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use interlock_services::postgres::Postgres;
use interlock_test::{Cli, Workspace};

use self::setup::Setup;
use self::store::Store;

/// The store of a provider that has no `file`.
const DEFAULT_FILE: &str = "default.ipam.json";
const URL_VARIABLE: &str = "IPAM_POSTGRES_URL";

/// A workspace with `config`, and its store: the default file, or a new database.
fn workspace(on: impl Into<Setup>, config: impl AsRef<str>) -> Result<(Workspace, Store)> {
    let on = on.into();
    let mut ws = interlock_services::workspace(on.cli, &["ipam"])?;
    ws.config(config)?;
    let store = if on.database {
        let url = Postgres::shared()?.create_database()?;
        ws.env(URL_VARIABLE, &url);
        Store::Database(url)
    } else {
        Store::at(ws.path(DEFAULT_FILE))
    };
    Ok((ws, store))
}

/// Like [`workspace`], after an apply.
fn applied(on: impl Into<Setup>, config: impl AsRef<str>) -> Result<(Workspace, Store)> {
    let (ws, store) = workspace(on, config)?;
    ws.apply()?;
    Ok((ws, store))
}

/// Another workspace, with state of its own, on the same store.
fn neighbour(on: impl Into<Setup>, store: &Store, config: impl AsRef<str>) -> Result<Workspace> {
    let (mut ws, _) = workspace(on.into().cli, config)?;
    match store {
        Store::File(path) => provider(&ws, &format!("file = {}", serde_json::to_string(path)?))?,
        Store::Database(url) => _ = ws.env(URL_VARIABLE, url),
    }
    Ok(ws)
}

/// Sets the provider's arguments.
fn provider(ws: &Workspace, arguments: &str) -> Result<()> {
    ws.write("provider.tf", block("provider \"ipam\"", arguments))
}

/// The pool `ipam_pool.p`.
fn pool(cidr: &str) -> String {
    block("resource \"ipam_pool\" \"p\"", &format!("cidr = \"{cidr}\""))
}

/// An allocation from `ipam_pool.p`.
fn allocation(name: &str, arguments: &str) -> String {
    allocation_from("ipam_pool.p.id", name, arguments)
}

/// An allocation whose `pool_id` is the expression `pool_id`.
fn allocation_from(pool_id: &str, name: &str, arguments: &str) -> String {
    let header = format!("resource \"ipam_allocation\" \"{name}\"");
    block(&header, &format!("pool_id = {pool_id}; {arguments}"))
}

/// HCL wants a line for each argument. Tests part them with semicolons instead.
fn block(header: &str, arguments: &str) -> String {
    format!("{header} {{\n  {}\n}}\n", arguments.replace("; ", "\n  "))
}

/// The block that the state holds for `ipam_allocation.<name>`.
fn cidr(ws: &Workspace, name: &str) -> Result<String> {
    ws.state()?.string(&format!("ipam_allocation.{name}"), "cidr")
}

/// Checks that the store's blocks are exactly those in the states, each with one owner, and counts
/// them.
fn agreed_blocks(store: &Store, workspaces: &[&Workspace]) -> Result<usize> {
    let mut owned = BTreeSet::new();
    for ws in workspaces {
        for cidr in ws.state()?.strings("ipam_allocation.", "cidr")?.into_values() {
            assert!(owned.insert(cidr.clone()), "{cidr} has two owners");
        }
    }
    assert_eq!(
        store.held()?,
        Vec::from_iter(owned.clone()),
        "the store (left) and the states differ"
    );
    Ok(owned.len())
}

/// A recording of the Go provider.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/upstream").join(name)
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
