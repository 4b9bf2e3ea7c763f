//! Each check passes on what it describes, and fails on anything else.

use anyhow::{Result, bail};
use interlock_test::{Cleanup, Cli, Workspace, both_clis, mentions};
use serde_json::json;
use tempfile::tempdir;

use crate::{FILE, applied};

both_clis!(
    plans_and_state_are_checked,
    an_import_is_compared_and_changes_nothing,
    a_destroy_must_delete
);

fn fails(check: Result<()>, phrases: &[&str]) -> Result<()> {
    match check {
        Ok(()) => bail!("the check passed, instead of saying {phrases:?}"),
        Err(error) => mentions(&format!("{error:#}"), phrases),
    }
}

fn plans_and_state_are_checked(cli: Cli) -> Result<()> {
    const A: &str = "terraform_data.a";
    const B: &str = "terraform_data.b";
    let ws = Workspace::empty(cli)?;
    ws.config(
        r#"
        resource "terraform_data" "a" { input = { ports = [80] } }
        resource "terraform_data" "b" { input = { peer = terraform_data.a.id } }"#,
    )?;
    let plan = ws.plan()?;
    plan.expect_actions(&[(B, "create"), (A, "create")])?;
    fails(plan.expect_actions(&[(A, "create")]), &[B])?;
    fails(plan.expect_actions(&[(A, "create"), (B, "update")]), &["update"])?;

    ws.expect_planned(A, json!({"input": {"ports": [80]}}))?;
    fails(ws.expect_planned(A, json!({"input": {"ports": [81]}})), &["ports[0] is 80, not 81"])?;
    fails(ws.expect_planned(A, json!({"id": null})), &["id is absent or unknown"])?;
    ws.expect_unknown(B, "input.peer")?;
    fails(ws.expect_unknown(A, "input.ports.0"), &["is planned as 80"])?;
    fails(ws.expect_unknown(A, "nothing"), &["has no nothing"])?;
    fails(ws.expect_unknown("terraform_data.c", "id"), &["no terraform_data.c"])?;

    ws.apply()?;
    let state = ws.state()?;
    state.expect_attributes(B, json!({"output": {"value": {"peer": state.string(A, "id")?}}}))?;
    fails(state.expect_attributes(A, json!({"id": "other"})), &[".a.id is", "not \"other\""])
}

fn an_import_is_compared_and_changes_nothing(cli: Cli) -> Result<()> {
    const UNREADABLE: &[&str] = &["input", "output"];
    const INNER: &str = "module.inner.terraform_data.a[\"k\"]";
    let ws = Workspace::empty(cli)?;
    ws.write(
        "inner/main.tf",
        "resource \"terraform_data\" \"a\" {\n for_each = { k = 1 }\n input = \"one\"\n}",
    )?;
    ws.config(r#"module "inner" { source = "./inner" }"#)?;
    ws.apply()?;
    let before = ws.read("terraform.tfstate")?;
    let id = ws.state()?.string(INNER, "id")?;

    ws.expect_import_by_id(INNER, &id, UNREADABLE)?;
    fails(ws.expect_import_by_id(INNER, &id, &["output"]), &["input is imported as null"])?;
    fails(ws.expect_import_by_id(INNER, "${a}", UNREADABLE), &["id is imported as \"${a}\""])?;
    fails(ws.expect_import_by_id(INNER, &id, &["imput"]), &["no imput to ignore"])?;
    fails(ws.expect_import_by_id(FILE, &id, &[]), &["the state has no"])?;
    fails(ws.expect_import_by_identity(INNER, &[]), &["has no identity"])?;
    assert_eq!(ws.read("terraform.tfstate")?, before);
    ws.expect_no_changes()
}

fn a_destroy_must_delete(cli: Cli) -> Result<()> {
    let service = tempdir()?;
    let object = service.path().join("object");

    let ws = applied(cli, Cleanup::Never, &object, "true")?;
    fails(ws.expect_destroyed(|_, _| Ok(false)), &[FILE, "even before the destroy"])?;
    fails(ws.expect_destroyed(|_, _| Ok(object.exists())), &[FILE, "the destroy left"])?;
    fails(ws.expect_destroyed(|_, _| Ok(object.exists())), &["no object to destroy"])?;

    let ws = applied(cli, Cleanup::Never, &object, "rm $OBJECT")?;
    ws.expect_destroyed(|address, attributes| {
        assert_eq!((address, &attributes["input"]["value"]), (FILE, &json!("one")));
        Ok(object.exists())
    })
}
