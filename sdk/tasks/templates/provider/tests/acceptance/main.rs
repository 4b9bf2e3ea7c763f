//! Runs the provider under the real `terraform` and `tofu`, against a mock of the service.

mod mock;

use std::path::Path;

use anyhow::Result;
use interlock_test::{Cli, Workspace, both_clis, hcl, mentions};
use serde_json::json;

use crate::mock::{Mock, TOKEN};

const NAME: &str = "sample";
const ADDRESS: &str = "terraform.local/interlock/sample";
const BINARY: &str = env!("CARGO_BIN_EXE_terraform-provider-sample");
const EXAMPLES: &str = "examples";
const RESOURCE: &str = "sample_item";
const ITEM: &str = "sample_item.first";
const TOKEN_VARIABLE: &str = "SAMPLE_TOKEN";

/// A mock, and a workspace that holds the examples of the docs.
fn start(cli: Cli) -> Result<(Mock, Workspace)> {
    let mock = Mock::start()?;
    let mut ws = Workspace::empty(cli)?;
    ws.provider(NAME, ADDRESS, Path::new(BINARY))?;
    ws.copy_from(&Path::new(EXAMPLES).join("provider"))?;
    ws.copy_from(&Path::new(EXAMPLES).join("resources").join(RESOURCE))?;
    ws.env("TF_VAR_endpoint", &mock.url).env(TOKEN_VARIABLE, TOKEN);
    Ok((mock, ws))
}

fn edit(ws: &Workspace, old: &str, new: &str) -> Result<()> {
    ws.write("resource.tf", ws.read("resource.tf")?.replace(old, new))
}

fn an_item_is_created_changed_replaced_and_destroyed(cli: Cli) -> Result<()> {
    let (mock, ws) = start(cli)?;
    ws.apply()?;
    assert_eq!(mock.items(), ["item-1 first: Made by Terraform"]);
    ws.expect_no_changes()?;

    edit(&ws, "Made by Terraform", "Changed")?;
    ws.plan()?.expect_actions(&[(ITEM, "update")])?;
    ws.apply()?;
    ws.state()?.expect_attributes(ITEM, json!({ "id": "item-1", "description": "Changed" }))?;
    assert_eq!(mock.items(), ["item-1 first: Changed"]);

    edit(&ws, "= \"first\"", "= \"second\"")?;
    ws.apply()?;
    assert_eq!(mock.items(), ["item-2 second: Changed"]);

    ws.expect_destroyed(|_address, _attributes| Ok(!mock.items().is_empty()))
}

fn an_item_is_imported(cli: Cli) -> Result<()> {
    let (_mock, ws) = start(cli)?;
    ws.apply()?;
    ws.expect_import_by_id(ITEM, "item-1", &[])?;
    ws.run(&["state", "rm", ITEM])?;
    mentions(&ws.expect_failure(&["import", ITEM, "item-9"])?, &["no item item-9"])?;
    ws.import(ITEM, "item-1")?;
    ws.expect_no_changes()
}

fn an_item_is_looked_up_by_name(cli: Cli) -> Result<()> {
    let (_mock, ws) = start(cli)?;
    ws.apply()?;
    ws.copy_from(&Path::new(EXAMPLES).join("data-sources").join(RESOURCE))?;
    ws.apply()?;
    assert_eq!(ws.outputs()?["item_id"], "item-1");

    ws.write("data-source.tf", ws.read("data-source.tf")?.replace("\"first\"", "\"other\""))?;
    mentions(&ws.plan_error()?, &["no item named \"other\""])
}

fn only_an_item_that_is_gone_is_made_again(cli: Cli) -> Result<()> {
    let (mock, mut ws) = start(cli)?;
    ws.apply()?;
    ws.env("TF_VAR_endpoint", format!("{}/wrong", mock.url));
    mentions(&ws.plan_error()?, &["404", "`endpoint`"])?;
    mentions(&ws.expect_failure(&["destroy", "-auto-approve", "-refresh=false"])?, &["404"])?;

    ws.env("TF_VAR_endpoint", &mock.url);
    mock.store.with(|store| store.items.clear());
    assert_eq!(ws.plan()?.actions(), [(ITEM, "create")]);
    Ok(())
}

fn a_failed_create_is_neither_doubled_nor_forgotten(cli: Cli) -> Result<()> {
    let (mock, ws) = start(cli)?;
    mock.store.with(|store| (store.loses_a_reply, store.fails_set_up) = (true, true));
    mentions(&ws.apply_error()?, &["could not set up item-1"])?;
    assert!(ws.state()?.is_tainted(ITEM)?);

    ws.destroy()?;
    assert!(mock.items().is_empty());
    Ok(())
}

fn a_killed_create_is_finished_by_the_next_apply(cli: Cli) -> Result<()> {
    let (mock, ws) = start(cli)?;
    mock.store.with(|store| store.stalls = true);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("the item", || Ok(!mock.items().is_empty()))?;
    apply.kill()?;

    mock.store.with(|store| store.stalls = false);
    ws.apply()?;
    assert_eq!(mock.items(), ["item-1 first: Made by Terraform"]);
    ws.expect_no_changes()
}

fn the_token_is_needed_and_never_logged(cli: Cli) -> Result<()> {
    let (_mock, mut ws) = start(cli)?;
    mentions(&ws.env_remove(TOKEN_VARIABLE).apply_error()?, &[TOKEN_VARIABLE])?;
    mentions(&ws.env(TOKEN_VARIABLE, "another-one").apply_error()?, &["unknown token"])?;

    ws.env(TOKEN_VARIABLE, TOKEN).trace().apply()?;
    let log = ws.trace_log()?;
    assert!(log.contains("/items") && !log.contains(TOKEN));
    Ok(())
}

both_clis!(
    an_item_is_created_changed_replaced_and_destroyed,
    an_item_is_imported,
    an_item_is_looked_up_by_name,
    only_an_item_that_is_gone_is_made_again,
    a_failed_create_is_neither_doubled_nor_forgotten,
    a_killed_create_is_finished_by_the_next_apply,
    the_token_is_needed_and_never_logged,
);

/// Of the two CLIs, only Terraform knows identities and queries.
#[test]
fn an_item_is_listed_and_imported_by_identity() -> Result<()> {
    let (_mock, ws) = start(Cli::Terraform)?;
    ws.apply()?;
    ws.expect_import_by_identity(ITEM, &[])?;

    ws.run(&["state", "rm", ITEM])?;
    ws.write("resource.tf", "")?;
    ws.expect_generated_imports(hcl::list(RESOURCE, ""), 1)
}
