//! Tests that script faults, force races or read the request journal, so never use a real server.
//! Nothing here depends on the CLI, so each test takes one of the two.

mod account_faults;
mod application_faults;
mod concurrency;
mod outages;
#[cfg(target_os = "linux")]
mod port_forward;
mod project_faults;
mod registry_faults;
mod renewal;
mod sessions;
mod single_sign_on;
mod token_faults;
mod transport;

use interlock_sim::argocd::{Argocd, route};
use interlock_sim::{ANY, Fault, Reply};
use interlock_test::mentions;
use serde_json::json;

use super::*;

const T: &str = "argocd_project_token.t";

/// A server with the project `web` and its role `ci`, and a workspace that has a session there.
fn simulated(cli: Cli, config: impl AsRef<str>) -> Result<(Argocd, Workspace)> {
    let sim = Argocd::start()?;
    add_project(&sim, "web", &["ci"])?;
    let ws = workspace(cli, &sim.provider_block_with(&session(&sim)?), config)?;
    Ok((sim, ws))
}

/// Like [`simulated`], after an apply that is left out of the journal.
fn applied(cli: Cli, config: impl AsRef<str>) -> Result<(Argocd, Workspace)> {
    let (sim, ws) = simulated(cli, config)?;
    ws.apply()?;
    sim.journal().clear();
    Ok((sim, ws))
}

/// The provider argument that calls as `ops` without a login.
fn session(sim: &Argocd) -> Result<String> {
    Ok(format!(r#"auth_token = "{}""#, sim.session("ops")?))
}

fn add_project(sim: &Argocd, name: &str, roles: &[impl AsRef<str>]) -> Result<()> {
    let roles = Vec::from_iter(roles.iter().map(|role| json!({"name": role.as_ref()})));
    sim.create_project(json!({"metadata": {"name": name}, "spec": {"roles": roles}}))
}

/// Checks that the server's project tokens are exactly those in the state and that each one works,
/// and gives them.
fn agreed(sim: &Argocd, ws: &Workspace) -> Result<Vec<String>> {
    let held = Vec::from_iter(ids(ws, "argocd_project_token.")?);
    assert_eq!(sim.token_ids(), held, "the server (left) and the state differ");
    let tokens = jwts(ws)?;
    assert!(tokens.iter().all(|jwt| sim.accepts(jwt)), "a token in the state is refused");
    Ok(tokens)
}

/// An error in the server's own form, with its gRPC code.
fn error(status: u16, code: u8, message: &str) -> Fault {
    Fault::Reply(Reply::json(status, &json!({"error": message, "code": code, "message": message})))
}
