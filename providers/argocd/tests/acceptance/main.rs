//! The Argo CD provider, as its users see it.
//!
//! These tests run on the simulator, or on the real server that `ARGOCD_SERVER_BIN` names, and see
//! either through its API. Those in [`simulated`] always run on the simulator.

// The bans protect a provider's process, and these tests run outside it.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod accounts;
mod applications;
mod bad_input;
mod check;
mod clusters;
#[cfg(target_os = "linux")]
mod core_mode;
mod credentials;
#[cfg(unix)]
mod ephemeral;
mod examples;
mod hcl;
#[cfg(target_os = "linux")]
mod kubeconfigs;
mod logging;
mod projects;
mod query;
mod released;
mod repositories;
mod scale;
mod server;
mod sets;
mod simulated;
mod tokens;
mod trust;
mod upstream;
mod whole;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use interlock_test::{Cli, Workspace, poll_until};
use serde_json::Value;

use self::hcl::*;
use self::server::{Argo, project_path, unique};

/// A workspace with `config`, and the provider block `provider`.
fn workspace(cli: Cli, provider: &str, config: impl AsRef<str>) -> Result<Workspace> {
    let ws = interlock_services::workspace(cli, &["argocd"])?;
    ws.write("provider.tf", provider)?;
    ws.config(config)?;
    Ok(ws)
}

/// Sets all of the provider's arguments.
fn provider(ws: &Workspace, arguments: &str) -> Result<()> {
    ws.write("provider.tf", block("provider \"argocd\"", arguments))
}

/// One attribute of every token in the state: project tokens, then account tokens, by address.
fn of_tokens(ws: &Workspace, attribute: &str) -> Result<Vec<String>> {
    let state = ws.state()?;
    let mut values = Vec::new();
    for kind in ["argocd_project_token.", "argocd_account_token."] {
        values.extend(state.strings(kind, attribute)?.into_values());
    }
    Ok(values)
}

fn jwts(ws: &Workspace) -> Result<Vec<String>> {
    of_tokens(ws, "jwt")
}

/// The ids of the resources whose addresses start with `prefix`.
fn ids(ws: &Workspace, prefix: &str) -> Result<BTreeSet<String>> {
    Ok(ws.state()?.strings(prefix, "id")?.into_values().collect())
}

fn claims(jwt: &str) -> Result<Value> {
    let payload = jwt.split('.').nth(1).context("not a JWT")?;
    Ok(serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload)?)?)
}

fn now() -> Result<i64> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().try_into()?)
}

/// Waits until every token in the state is more than `seconds` old.
fn wait_until_older(ws: &Workspace, seconds: i64) -> Result<()> {
    for issued_at in of_tokens(ws, "issued_at")? {
        let issued_at: i64 = issued_at.parse()?;
        poll_until("the tokens to age", || Ok(now()? - issued_at > seconds))?;
    }
    Ok(())
}

/// Writes the Argo CD CLI's file, with the permissions that the CLI gives it.
fn write_cli_file(path: &Path, yaml: &str) -> Result<()> {
    std::fs::create_dir_all(path.parent().context("no folder")?)?;
    std::fs::write(path, yaml)?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

/// The annotation that holds the owner's stamp.
const STAMP: &str = "interlock-kubernetes.io/stamp";

/// The warnings of a command that must succeed.
fn warnings(ws: &Workspace, command: &str) -> Result<String> {
    let approve = if command == "plan" { "-input=false" } else { "-auto-approve" };
    Ok(ws.run(&[command, approve, "-json"])?.warnings())
}

/// Drops `address` from the state, imports `id` in its place, and expects no change.
fn reimport(ws: &Workspace, address: &str, id: &str) -> Result<()> {
    ws.run(&["state", "rm", address])?;
    ws.import(address, id)?;
    ws.expect_no_changes()
}

/// A recording of the Go provider.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/upstream").join(name)
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
