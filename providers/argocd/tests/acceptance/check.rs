//! The provider's `check` command, on the states that the Go provider wrote.

use anyhow::Result;
use interlock_services::check::{check, expect_states_switch, state_of};
use interlock_test::mentions;
use serde_json::{Value, json};

use crate::fixture;

#[test]
fn every_recorded_state_can_switch_with_the_command_that_installs_its_provider() -> Result<()> {
    let checked = expect_states_switch("argocd", &fixture(""))?;
    assert!(checked >= 22, "only {checked} states were checked");
    Ok(())
}

#[test]
fn what_cannot_switch_is_named_with_its_reason() -> Result<()> {
    let mut state = state_of(&fixture("project-minimal-v7.16.0"))?;
    let project = state["resources"][0].clone();
    let variant = |name: &str, pointer: &str, value: Value| {
        let mut block = project.clone();
        block["name"] = name.into();
        block["module"] = "module.team[\"a\"]".into();
        block["instances"][0]["attributes"]["quota"] = Value::Null;
        *block.pointer_mut(pointer).unwrap() = value;
        block
    };
    state["resources"] = json!([
        variant("plain", "/mode", "managed".into()),
        variant("other", "/type", "argocd_unheard_of".into()),
        variant("newer", "/instances/0/schema_version", 99.into()),
        variant("richer", "/instances/0/attributes/quota", "s3cret-value".into()),
        variant("foreign", "/provider", "provider[\"example.com/acme/thing\"]".into()),
    ]);
    let output = check("argocd", state.to_string())?.failure()?;
    let (able, unable) = output.stdout.split_once("cannot switch").unwrap();
    mentions(able, &["module.team[\"a\"].argocd_project.plain\n"])?;
    let reasons = [
        "other: this provider has no such",
        "newer: The state has schema version 99",
        "richer: it sets `quota`",
    ];
    mentions(unable, &reasons)?;
    mentions(unable, &["provider = interlock"])?;
    assert!(!output.stdout.contains("foreign") && !output.stdout.contains("s3cret"), "{output}");
    Ok(())
}
