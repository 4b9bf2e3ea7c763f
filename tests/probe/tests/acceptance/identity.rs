//! Resource identity, which only Terraform knows.

use anyhow::{Context, Result};
use interlock_services::identity::{expect_round_trip, import, refusal};
use interlock_test::{Cli, Workspace, mentions};
use serde_json::{Value, json};

const TASK: &str = "probe_task.t";

fn probe(arguments: &str) -> Result<Workspace> {
    let ws = interlock_services::workspace(Cli::Terraform, &["probe"])?;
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

#[test]
fn the_harness_compares_an_import_by_identity_with_the_state() -> Result<()> {
    let ws = probe("name = \"a\"")?;
    ws.apply()?;
    ws.expect_import_by_identity(TASK, &["applies"])?;
    let error = ws.expect_import_by_identity(TASK, &[]).err().context("the check passed")?;
    mentions(&error.to_string(), &["applies is imported as null, and was 1"])?;

    let mut state = ws.state()?.json;
    state["resources"][0]["instances"][0]["identity"]["name"] = "b".into();
    ws.write("terraform.tfstate", state.to_string())?;
    let error =
        ws.expect_import_by_identity(TASK, &["applies"]).err().context("the check passed")?;
    mentions(&error.to_string(), &["There is no b.task"])
}
