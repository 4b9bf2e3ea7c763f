//! What users stored under a release opens whole in every later version.
//!
//! `tests/fixtures/released/<version>/<case>/` holds a configuration, the state that the release
//! wrote for it under Terraform, the release's resource types, and what the service then held.

mod argocd;
mod citrix;
mod ipam;
#[cfg(target_os = "linux")]
mod kustomization;
mod record;
mod tmc;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use interlock_test::{Cli, Workspace};
use serde_json::{Value, json};

use crate::in_repository;

const CONFIG: &str = "main.tf";
const STATE: &str = "terraform.tfstate";
const TYPES: &str = "resource_types.json";
const OBJECTS: &str = "objects.json";

/// Every release has at least these cases.
const CASES: [&str; 6] =
    ["argocd", "citrix", "ipam-file", "ipam-postgres", "kustomization", "tanzu-mission-control"];

/// A provider with the service or store behind it.
trait Case: Sized {
    /// The name of its folder.
    const NAME: &str;
    const PROVIDER: &str = Self::NAME;

    /// Starts an empty service, and points the provider of `ws` at it.
    fn start(ws: &mut Workspace) -> Result<Self>;

    /// Applies the configuration, and saves what the service then holds in `folder`.
    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()>;

    /// Gives the service what was saved in `folder`.
    fn restore(&self, ws: &Workspace, folder: &Path) -> Result<()>;

    /// Checks what a plan does not show.
    fn check(&self, _ws: &Workspace) -> Result<()> {
        Ok(())
    }
}

fn releases() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(in_repository("tests/fixtures/released"))?;
    let releases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    ensure!(!releases.is_empty(), "no release is recorded");
    Ok(releases)
}

fn every_release_opens<C: Case>(cli: Cli) -> Result<()> {
    for release in releases()? {
        let folder = release.join(C::NAME);
        opens::<C>(cli, &folder).with_context(|| folder.display().to_string())?;
    }
    Ok(())
}

fn opens<C: Case>(cli: Cli, folder: &Path) -> Result<()> {
    let mut ws = Workspace::new(cli, &[C::PROVIDER])?;
    let case = C::start(&mut ws)?;
    for name in [CONFIG, STATE] {
        ws.write(name, fs::read(folder.join(name))?)?;
    }
    case.restore(&ws, folder)?;
    let released = ws.state()?;

    // A refresh would repair whatever the upgrade lost.
    assert_eq!(ws.plan_with(&["-refresh=false"])?.actions(), []);
    let plan = ws.plan_with(&["-out=saved.tfplan"])?;
    assert_eq!(plan.actions(), []);
    assert_eq!(plan.warnings, "");

    ws.run(&["apply", "saved.tfplan"])?;
    let rewritten = ws.state()?;
    assert_eq!(rewritten.addresses(), released.addresses());
    for address in released.addresses() {
        let before = released.instance(address)?;
        let after = rewritten.instance(address)?;
        assert_eq!(after["attributes"]["id"], before["attributes"]["id"], "{address}");
        if cli == Cli::Terraform {
            assert_eq!(after["identity"], before["identity"], "{address}");
        }
    }
    ws.expect_no_changes()?;
    case.check(&ws)
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    for release in releases()? {
        for folder in CASES.map(|case| release.join(case)) {
            let types: BTreeSet<String> = serde_json::from_value(read_json(&folder.join(TYPES))?)?;
            let state = read_json(&folder.join(STATE))?;
            let mut recorded = BTreeSet::new();
            for resource in items(&state["resources"]) {
                if items(&resource["instances"]).any(|instance| instance["identity"].is_object()) {
                    recorded.insert(text(&resource["type"]).to_owned());
                }
            }
            assert!(!types.is_empty(), "{}", folder.display());
            assert_eq!(recorded, types, "{}", folder.display());
        }
    }
    Ok(())
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| path.display().to_string())?)?)
}

fn write_json(path: &Path, value: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{value:#}\n"))?)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
