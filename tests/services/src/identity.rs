//! Import by resource identity, which only Terraform knows.

use anyhow::{Context, Result, ensure};
use interlock_test::Workspace;
use serde_json::Value;

/// An `import` block.
pub fn import(address: &str, identity: &Value) -> String {
    format!("import {{\n  to = {address}\n  identity = {identity}\n}}\n")
}

/// Plans to import every resource of the state by its stored identity, into an empty state, and
/// expects the same objects.
pub fn expect_round_trip(ws: &Workspace) -> Result<()> {
    let (stored, state) = (ws.read("terraform.tfstate")?, ws.state()?);
    let mut addresses = state.addresses();
    addresses.retain(|address| !address.starts_with("data."));
    ensure!(!addresses.is_empty(), "the state is empty");
    let mut blocks = String::new();
    for address in &addresses {
        let identity = &state.instance(address)?["identity"];
        ensure!(identity.is_object(), "{address} has no identity");
        blocks += &import(address, identity);
    }
    ws.write("identities.tf", blocks)?;
    ws.write("terraform.tfstate", "")?;
    let plan = ws.plan_json()?;
    for address in addresses {
        let mut changes = plan["resource_changes"].as_array().into_iter().flatten();
        let change = changes.find(|change| change["address"] == address).context("no change")?;
        let (change, made) = (&change["change"], state.instance(address)?);
        assert_eq!(change["importing"]["identity"], made["identity"], "{address}");
        assert_eq!(change["before"]["id"], made["attributes"]["id"], "{address}");
    }
    ws.write("identities.tf", "")?;
    ws.write("terraform.tfstate", stored)
}

/// The error of a plan that imports `address` by `identity` into an empty state.
pub fn refusal(ws: &Workspace, address: &str, identity: Value) -> Result<String> {
    let stored = ws.read("terraform.tfstate")?;
    ws.write("identities.tf", import(address, &identity))?;
    ws.write("terraform.tfstate", "")?;
    let error = ws.plan_error()?;
    ws.write("identities.tf", "")?;
    ws.write("terraform.tfstate", stored)?;
    Ok(error)
}
