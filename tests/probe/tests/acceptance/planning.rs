//! The SDK's plans pass the CLIs' own checks.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};
use serde_json::json;

use super::probe;

const SHAPE: &str = "probe_shape.a";

fn shape(body: &str) -> String {
    format!("resource \"probe_shape\" \"a\" {{\n{}\n}}\n", body.replace(';', "\n"))
}

fn values_come_back_exactly(cli: Cli) -> Result<()> {
    let ws = probe(
        cli,
        &shape(
            r#"title = "Mixed Case"; labels = {}; caption = ""
        numbers = [0.1, 1.5, 9223372036854775808, 1e30, -7, 0.333333333333333333333333333333]
        limits { port = 1 }; mirrors = { a = { port = 2 } }; proxy { url = "u" }"#,
        ),
    )?;
    mentions(&ws.apply()?.text(), &["`caption` is deprecated", "Use `title`."])?;
    ws.expect_no_changes()?;
    mentions(
        &ws.read("terraform.tfstate")?,
        &["9223372036854775808", "0.333333333333333333333333333333"],
    )?;
    let state = ws.state()?;
    let stored = state.attributes(SHAPE)?;
    assert_eq!((&stored["title"], &stored["labels"]), (&json!("Mixed Case"), &json!({})));
    assert_eq!(stored["mirrors"]["a"]["protocol"], "tcp");
    assert_eq!(stored["proxies"], json!([{ "url": "u" }]));
    Ok(())
}

fn computed_values_follow_their_elements(cli: Cli) -> Result<()> {
    let ws = probe(
        cli,
        &shape(
            r#"title = "a"; pool { name = "x" }; pool {; name = "y"; zone = "East"; }
        rule { port = 1 }; rule { port = 2 }; proxy { url = "u" }"#,
        ),
    )?;
    ws.apply()?;
    let before = ws.state()?.attributes(SHAPE)?.clone();
    let after = r#"title = "A"; pool {; name = "y"; zone = "EAST"; }
        rule { port = 2 }; rule { port = 3 }; proxy { url = "u" }"#;
    ws.config(shape(after))?;
    assert_eq!(ws.plan()?.actions(), [(SHAPE, "update")]);
    ws.apply()?;
    let state = ws.state()?;
    let stored = state.attributes(SHAPE)?;
    assert_eq!((&stored["id"], &stored["title"]), (&before["id"], &json!("a")));
    assert_eq!(stored["pool"][0]["image"], before["pool"][1]["image"]);
    assert_eq!(stored["rule"][0], before["rule"][1]);

    ws.config(shape(&after.replace("EAST", "east")))?;
    ws.expect_no_changes()?;
    ws.config(shape(&after.replace("\"u\"", "\"v\"")))?;
    assert_eq!(ws.plan()?.actions(), [(SHAPE, "replace")]);
    Ok(())
}

fn unknown_values_and_blocks_plan_and_apply(cli: Cli) -> Result<()> {
    let body = r#"title = "t-${terraform_data.later.id}"; labels = { a = terraform_data.later.id }
        dynamic "rule" {; for_each = terraform_data.later.output; content { port = rule.value }; }
        pool { name = terraform_data.later.id }"#;
    let ws =
        probe(cli, &(shape(body) + r#"resource "terraform_data" "later" { input = [80, 443] }"#))?;
    ws.apply()?;
    assert_eq!(ws.state()?.attributes(SHAPE)?["rule"].as_array().map(Vec::len), Some(2));
    ws.apply_with(&["-replace=terraform_data.later"])?;
    ws.expect_no_changes()
}

fn every_bad_value_is_named_at_once(cli: Cli) -> Result<()> {
    let ws = probe(
        cli,
        &shape(
            "rule { port = 0 }; limits { port = 1.5 }; numbers = [1, null]; mirrors = { a = null }",
        ),
    )?;
    mentions(
        &ws.plan_error()?,
        &[
            "`rule.port`: expected a value from 1 to 65535, but found 0",
            "`limits.port`: expected a whole number",
            "`numbers[1]`: expected a number, but found null",
            "`mirrors[\"a\"]`: expected an object, but found null",
        ],
    )
}

fn sdkv2_state_upgrades_to_an_empty_plan(cli: Cli) -> Result<()> {
    let ws = probe(cli, r#"resource "probe_legacy" "a" { note = "kept" }"#)?;
    let state = json!({ "version": 4, "terraform_version": "1.0.0", "serial": 1, "lineage": "l", "resources": [{
        "mode": "managed", "type": "probe_legacy", "name": "a",
        "provider": "provider[\"terraform.local/interlock/probe\"]",
        "instances": [{
            "schema_version": 0,
            "attributes": { "id": "gone", "comment": "kept", "owner": "", "tags": [], "extra": null },
            "private": "bnVsbA==",
        }],
    }]});
    ws.write("terraform.tfstate", state.to_string())?;
    ws.expect_no_changes()?;

    ws.config(r#"resource "probe_legacy" "a" { enabled = false }"#)?;
    ws.apply()?;
    let stored = json!({ "note": null, "owner": "", "tags": [], "enabled": false, "extra": [] });
    assert_eq!(*ws.state()?.attributes("probe_legacy.a")?, stored);
    ws.expect_no_changes()
}

fn a_provider_is_configured_with_unknown_arguments(cli: Cli) -> Result<()> {
    let rest = r#"resource "terraform_data" "later" { input = "north" }
        resource "probe_task" "a" { name = "old" }
    "#;
    let ws = probe(
        cli,
        &format!(
            "provider \"probe\" {{ label = terraform_data.later.output }}\n{rest}data \"probe_echo\" \"a\" {{}}\n\
         output \"text\" {{ value = data.probe_echo.a.text }}"
        ),
    )?;
    assert_eq!(ws.plan_json()?["planned_values"]["outputs"]["text"]["value"], "label: Unknown");
    mentions(&ws.plan()?.warnings, &["retired in None"])?;

    ws.config(format!("provider \"probe\" {{ region = terraform_data.later.output }}\n{rest}"))?;
    assert_eq!(ws.plan()?.warnings, "");
    ws.apply()?;
    mentions(&ws.plan()?.warnings, &["retired in Some(\"north\")"])
}

fn a_conditional_replacement_is_planned_while_a_setting_is_unknown(cli: Cli) -> Result<()> {
    let tasks = |grown: u32, shrunk: u32| {
        [("grown", grown), ("shrunk", shrunk)].map(|(name, size)| {
            format!("resource \"probe_task\" \"{name}\" {{\nname = \"{name}\"\nsize = {size}\n}}\n")
        })
    };
    let ws = probe(cli, &tasks(2, 2).concat())?;
    ws.apply()?;
    let waiting = r#"provider "probe" { region = terraform_data.later.output }
        resource "terraform_data" "later" { input = "north" }
    "#;
    ws.config(tasks(3, 1).concat() + waiting)?;
    let expected = [
        ("probe_task.grown", "update"),
        ("probe_task.shrunk", "replace"),
        ("terraform_data.later", "create"),
    ];
    assert_eq!(ws.plan()?.actions(), expected);
    ws.apply()?;
    let state = ws.state()?;
    assert_eq!(state.attributes("probe_task.grown")?["applies"], 2);
    assert_eq!(state.attributes("probe_task.shrunk")?["size"], 1);
    ws.expect_no_changes()
}

both_clis!(
    a_conditional_replacement_is_planned_while_a_setting_is_unknown,
    values_come_back_exactly,
    computed_values_follow_their_elements,
    unknown_values_and_blocks_plan_and_apply,
    every_bad_value_is_named_at_once,
    sdkv2_state_upgrades_to_an_empty_plan,
    a_provider_is_configured_with_unknown_arguments
);
