//! The Citrix provider, as its users see it, on the simulator.
//!
//! Where nothing depends on the CLI, a test takes one of the two.

mod bad_input;
mod check;
mod cloud;
mod deletion;
mod examples;
mod hcl;
mod hosting;
mod import;
mod jobs;
mod lifecycle;
mod lookups;
mod moved;
mod query;
mod recovery;
mod released;
mod report;
mod retries;
mod settings;
mod sign_in;
mod site;
mod upstream;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use interlock_sim::citrix::{JobKind, Outcome, PASSWORD, USERNAME, error_reply, route};
use interlock_sim::{ANY, Fault, Reply};
use interlock_test::{Cli, Workspace, mentions};
use serde_json::{Value, json};

use self::hcl::*;
use self::site::Site;

/// A site and a workspace, after an apply that is left out of the journal.
fn applied(cli: Cli, config: impl AsRef<str>) -> Result<(Site, Workspace)> {
    let site = Site::start()?;
    let ws = site.workspace(cli, config)?;
    ws.apply()?;
    site.journal().clear();
    Ok((site, ws))
}

/// Sets all of the provider's arguments.
fn provider(ws: &Workspace, arguments: &str) -> Result<()> {
    ws.write("provider.tf", block("provider \"citrix\"", arguments))
}

/// Fails unless the errors of `address` hold each of `phrases`.
fn error_of(errors: &str, address: &str, phrases: &[&str]) -> Result<()> {
    let own = errors.lines().filter_map(|line| line.strip_prefix(address)?.strip_prefix(": "));
    mentions(&own.collect::<String>(), phrases).with_context(|| format!("{address} in:\n{errors}"))
}

fn expect_hidden<'a>(log: &str, secrets: impl IntoIterator<Item = &'a str>) {
    for secret in secrets {
        assert_eq!(log.lines().find(|line| line.contains(secret)), None, "{secret} is logged");
    }
}

fn error(status: u16, detail: &str) -> Fault {
    Fault::Reply(error_reply(status, detail))
}

fn bad_gateway() -> Fault {
    Fault::Reply(Reply::html(502, "<h1>Bad Gateway</h1>"))
}

/// A recording of the Go provider.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/upstream").join(name)
}

/// The folders of the recordings that have pools.
fn pool_cases() -> Result<Vec<PathBuf>> {
    let mut cases = folders(&fixture(""))?;
    cases.retain(|case| !case.ends_with("hosting"));
    Ok(cases)
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(parent)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir());
    paths.sort();
    Ok(paths)
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| path.display().to_string())?)?)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
