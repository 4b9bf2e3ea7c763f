//! The Go provider itself, on the simulator. `TMC_GO_PROVIDER` names its binary.

use interlock_services::released::write_json;
use interlock_test::{Cleanup, cargo, mirror};

use super::upstream::{UPSTREAM, calls_by_type};
use super::*;

fn go_provider() -> Result<PathBuf> {
    Ok(std::env::var_os("TMC_GO_PROVIDER").context("set TMC_GO_PROVIDER")?.into())
}

/// A workspace for the case `fleet`, with the Go provider under `address`.
fn start(cli: Cli, address: &str) -> Result<(Service, Workspace)> {
    let tmc = Service::start()?;
    tmc.settle_namespaces_at_once();
    let mut ws = Workspace::empty(cli)?;
    ws.cleanup(Cleanup::Never);
    ws.provider(PROVIDER, address, &go_provider()?)?;
    ws.env("HTTPS_PROXY", tmc.proxy.url());
    ws.env("TF_VAR_host", tmc.addr().to_string()).env("TF_VAR_ca_cert", tmc.ca()?);
    ws.config(fs::read_to_string(fixture("fleet/main.tf"))?)?;
    Ok((tmc, ws))
}

fn switch_to(ws: &Workspace, provider: &Path) -> Result<()> {
    ws.mirror(&mirror::address(PROVIDER), provider)?;
    ws.write(".terraform.lock.hcl", "")?;
    ws.init()
}

#[test]
#[ignore = "needs the Go provider in TMC_GO_PROVIDER"]
fn a_state_passes_between_the_go_provider_and_ours() -> Result<()> {
    let providers = [go_provider()?, cargo::provider(PROVIDER)?];
    for cli in [Cli::Terraform, Cli::Tofu] {
        for [first, second] in [[0, 1], [1, 0]] {
            let (tmc, mut ws) = start(cli, &mirror::address(PROVIDER))?;
            switch_to(&ws, &providers[first])?;
            ws.env("TF_VAR_updated", "false").apply()?;

            switch_to(&ws, &providers[second])?;
            ws.expect_no_changes()?;
            ws.env_remove("TF_VAR_updated").apply()?;

            switch_to(&ws, &providers[first])?;
            ws.expect_no_changes()?;
            ws.destroy()?;
            assert_eq!(tmc.names(Kind::Workspace), ["default"]);
            assert_eq!(tmc.grants("organization"), [FOREIGN_GRANT]);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the Go provider in TMC_GO_PROVIDER, and rewrites the fixtures of the case `fleet`"]
fn record() -> Result<()> {
    let (tmc, mut ws) = start(Cli::Terraform, UPSTREAM)?;
    let mut requests = json!({});
    let mut calls = json!({});
    let mut note = |step: &str| {
        let mut writes = Vec::new();
        for call in tmc.journal().calls(route::API).iter().filter(|call| call.method != "GET") {
            let body = call.json().unwrap_or_default();
            let write = json!({"method": call.method, "url": call.target(), "status": call.status, "body": body});
            writes.push(write);
        }
        requests[step] = writes.into();
        calls[step] = json!(calls_by_type(&tmc));
        tmc.journal().clear();
    };
    ws.env("TF_VAR_updated", "false").apply()?;
    note("create");
    ws.expect_no_changes()?;
    note("plan");
    ws.env_remove("TF_VAR_updated").apply()?;
    note("update");
    write_json(&fixture("fleet/objects.json"), &released::objects(&tmc))?;
    fs::write(fixture("fleet/terraform.tfstate"), ws.read("terraform.tfstate")?)?;
    ws.destroy()?;
    note("destroy");
    write_json(&fixture("fleet/requests.json"), &requests)?;
    write_json(&fixture("fleet/calls.json"), &calls)
}
