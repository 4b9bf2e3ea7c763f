//! Resource identity, which only Terraform knows. Each provider's examples are imported by it.

use anyhow::{Context, Result, ensure};
use interlock_test::{Cli, Workspace, mentions};
use serde_json::{Value, json};

fn import(address: &str, identity: &Value) -> String {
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

const TASK: &str = "probe_task.t";

fn probe(arguments: &str) -> Result<Workspace> {
    let ws = Workspace::new(Cli::Terraform, &["probe"])?;
    declare(&ws, arguments)?;
    Ok(ws)
}

fn declare(ws: &Workspace, arguments: &str) -> Result<()> {
    ws.config(format!("resource \"probe_task\" \"t\" {{\n{arguments}\n}}\n"))
}

fn stored(ws: &Workspace) -> Result<Value> {
    Ok(ws.state()?.instance(TASK)?["identity"].clone())
}

#[test]
fn an_identity_follows_the_object_through_failure_and_replacement() -> Result<()> {
    let ws = probe("name = \"a\"")?;
    ws.apply()?;
    assert_eq!(stored(&ws)?, json!({"name": "a", "suffix": "task"}));
    expect_round_trip(&ws)?;

    declare(&ws, "name = \"a\"\nending = \"error\"")?;
    ws.apply_error()?;
    assert_eq!(stored(&ws)?["name"], "a");

    declare(&ws, "name = \"b\"\nending = \"error\"")?;
    ws.apply_error()?;
    assert!(ws.state()?.is_tainted(TASK)?);
    assert_eq!(stored(&ws)?["name"], Value::Null, "the replacement kept the old identity");
    ws.apply_with(&["-refresh-only"])?;
    assert_eq!(stored(&ws)?["name"], "b");
    ws.destroy().map(drop)
}

#[test]
fn an_import_fills_defaults_and_runs_checks() -> Result<()> {
    let ws = probe("name = \"a\"")?;
    ws.apply()?;
    mentions(&refusal(&ws, TASK, json!({"name": " "}))?, &["Invalid `name` in the identity"])?;
    mentions(&refusal(&ws, TASK, json!({"name": "a", "suffix": "job"}))?, &["no a.job"])?;

    ws.write("terraform.tfstate", "")?;
    ws.write("import.tf", import(TASK, &json!({"name": "a"})))?;
    mentions(&ws.apply()?.text(), &["1 imported, 0 added, 0 changed"])?;
    assert_eq!(stored(&ws)?, json!({"name": "a", "suffix": "task"}));
    Ok(())
}

#[test]
fn state_with_no_identity_or_an_older_one_plans_nothing_and_gains_it() -> Result<()> {
    let ws = probe("name = \"a\"")?;
    ws.apply()?;
    for old in [None, Some(json!({"label": 7}))] {
        let mut state: Value = serde_json::from_str(&ws.read("terraform.tfstate")?)?;
        let instance = state["resources"][0]["instances"][0].as_object_mut().context("empty")?;
        instance.insert("identity_schema_version".into(), 0.into());
        instance.remove("identity");
        instance.extend(old.map(|identity| ("identity".into(), identity)));
        ws.write("terraform.tfstate", state.to_string())?;
        ws.expect_no_changes()?;
        ws.apply()?;
        assert_eq!(stored(&ws)?["name"], "a");
    }
    Ok(())
}
