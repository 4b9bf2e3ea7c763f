//! The kustomization provider, as its users see it.

// The bans protect a provider's process, and these tests run outside it.
#![allow(clippy::disallowed_types)]

mod arguments;
mod bad_input;
mod check;
#[cfg(target_os = "linux")]
mod cluster;
mod examples;
mod functions;
#[cfg(target_os = "linux")]
mod kubectl;
#[cfg(unix)]
mod parallel;
#[cfg(target_os = "linux")]
mod released;
mod secrets;
#[cfg(target_os = "linux")]
mod switching;
mod upstream;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use interlock_test::hcl::{block, data};
use interlock_test::{Cli, Workspace, both_clis, mentions};
use serde_json::{Value, json};

const PROVIDER: &str = "kustomization";

/// A recording of the Go provider.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/upstream").join(name)
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A workspace whose directory `base` builds to the ConfigMap `one`.
fn workspace(cli: Cli) -> Result<Workspace> {
    let ws = interlock_services::workspace(cli, &[PROVIDER])?;
    ws.write("base/kustomization.yaml", "resources: [one.yaml]")?;
    ws.write("base/one.yaml", object("v1", "ConfigMap", "one"))?;
    Ok(ws)
}

fn object(api_version: &str, kind: &str, name: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n")
}

fn overlay(label: &str, arguments: &str) -> String {
    data("kustomization_overlay", label, arguments)
}

fn build(label: &str, arguments: &str) -> String {
    data("kustomization_build", label, arguments)
}

/// Copies `from` with its subfolders, and with the permissions of its scripts.
fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).with_context(|| from.display().to_string())? {
        let entry = entry?;
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn script(ws: &Workspace, name: &str, body: &str) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    ws.write(name, format!("#!/bin/sh\n{body}\n"))?;
    Ok(fs::set_permissions(ws.path(name), fs::Permissions::from_mode(0o755))?)
}

/// The object `id` among the manifests of a data source.
fn manifest(attributes: &Value, id: &str) -> Result<Value> {
    let text = attributes["manifests"][id].as_str();
    Ok(serde_json::from_str(text.with_context(|| format!("no {id} in {}", attributes["ids"]))?)?)
}

/// Fails unless the diagnostics of the data source labelled `label` hold each of `phrases`.
fn expect_about(diagnostics: &str, label: &str, phrases: &[&str]) -> Result<()> {
    let is_its = |line: &&str| {
        line.split_once(": ").is_some_and(|(address, _)| address.ends_with(&format!(".{label}")))
    };
    let own: String = diagnostics.lines().filter(is_its).collect();
    mentions(&own, phrases).with_context(|| format!("{label}, among:\n{diagnostics}"))
}
