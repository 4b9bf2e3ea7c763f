//! The Tanzu Mission Control provider, as its users see it, on the simulator.
//!
//! Where nothing depends on the CLI, a test takes one of the two. Polls are seconds apart, so a
//! test puts its cases side by side in one apply.

mod access;
mod add_ons;
mod bad_input;
mod check;
mod class;
mod creation;
mod deletion;
mod examples;
mod gitops;
mod go_provider;
mod hcl;
mod import;
#[cfg(unix)]
mod kills;
mod lookups;
mod namespaces;
mod owners;
mod query;
mod released;
mod report;
mod retries;
mod service;
mod sign_in;
mod updates;
mod upstream;
mod variables;
mod waiting;
mod whole;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_sim::tmc::{FOREIGN_GRANT, Kind, Mode, Outcome, Seed, Tmc, error_reply, route};
use interlock_sim::{ANY, Fault, Reply};
use interlock_test::{Cli, Output, Workspace, mentions};
use serde_json::{Value, json};

use self::hcl::*;
use self::service::Service;

const PROVIDER: &str = "tanzu-mission-control";
const ALWAYS: usize = usize::MAX;
const HOUR: Duration = Duration::from_secs(3600);
/// Enough for every case of a test to wait at the same time.
const WIDE: &str = "-parallelism=50";

/// A service and a workspace, after an apply that is left out of the journal.
fn applied(cli: Cli, config: impl AsRef<str>) -> Result<(Service, Workspace)> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(cli, config)?;
    ws.apply_with(&[WIDE])?;
    tmc.journal().clear();
    Ok((tmc, ws))
}

fn failed_apply(ws: &Workspace) -> Result<Output> {
    ws.spawn_apply(&["-json", WIDE])?.wait()?.failure()
}

/// The errors of a plan, each as `address: the line it points at: summary: detail`.
fn located_errors(ws: &Workspace) -> Result<String> {
    let output = ws.try_run(&["plan", "-json"])?.failure()?;
    let line = |message: Value| {
        let parts = ["/address", "/snippet/code", "/summary", "/detail"];
        let parts = parts.iter().filter_map(|part| message["diagnostic"].pointer(part)?.as_str());
        parts.map(str::trim).collect::<Vec<_>>().join(": ").replace('\n', " ") + "\n"
    };
    Ok(output.messages("diagnostic").map(line).collect())
}

/// Fails unless the diagnostics of the resource labelled `label` hold each of `phrases`.
fn said_of(diagnostics: &str, label: &str, phrases: &[&str]) -> Result<()> {
    let own = diagnostics.lines().filter_map(|line| {
        line.split_once(": ").filter(|(address, _)| address.ends_with(&format!(".{label}")))
    });
    mentions(&own.map(|(_, words)| words).collect::<String>(), phrases)
        .with_context(|| format!("{label} in:\n{diagnostics}"))
}

/// What a plan would do, as `label action`.
fn planned(ws: &Workspace) -> Result<Vec<String>> {
    let plan = ws.plan()?;
    let short = |(address, action): (&str, &str)| {
        format!("{} {action}", address.rsplit('.').next().unwrap_or(address))
    };
    let mut actions = Vec::from_iter(plan.actions().into_iter().map(short));
    actions.sort();
    Ok(actions)
}

/// The state of the resource of type `kind`, without its prefix, that is labelled `label`.
fn attributes(ws: &Workspace, kind: &str, label: &str) -> Result<Value> {
    Ok(ws.state()?.attributes(&format!("{PROVIDER}_{kind}.{label}"))?.clone())
}

/// A cluster's topology in state.
fn topology(ws: &Workspace, name: &str) -> Result<Value> {
    Ok(ws.state()?.attributes(&address(name))?["spec"][0]["topology"][0].clone())
}

/// A cluster's pools in state, as `name=replicas`.
fn pools(ws: &Workspace, name: &str) -> Result<Vec<String>> {
    let short = |pool: &Value| format!("{}={}", text(&pool["name"]), pool["spec"][0]["replicas"]);
    Ok(items(&topology(ws, name)?["nodepool"]).map(short).collect())
}

fn refusal(message: &str) -> Fault {
    Fault::Reply(error_reply(403, 7, message))
}

/// A recording of the Go provider.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/upstream").join(name)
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

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn decoded(value: &Value) -> Result<String> {
    Ok(String::from_utf8(BASE64_STANDARD.decode(text(value))?)?)
}
