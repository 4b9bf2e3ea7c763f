//! Dynamic values, tuples, deprecation, variadic functions and what the CLI says of itself.

use interlock_test::{both_clis, hcl, mentions};
use serde_json::json;

use super::*;

both_clis!(
    a_dynamic_value_keeps_its_type_through_json,
    null_and_empty_are_one_value_on_request,
    a_deprecated_type_warns_in_its_own_words,
    a_function_takes_any_number_of_arguments,
    the_provider_learns_the_module_and_the_version_of_the_cli,
);

const LOOSE: &str = "probe_loose.l";

fn loose(arguments: &str) -> String {
    hcl::resource("probe_loose", "l", arguments)
}

fn a_dynamic_value_keeps_its_type_through_json(cli: Cli) -> Result<()> {
    let ws = probe(cli, "")?;
    for (value, expected) in [
        (r#""text""#, json!("text")),
        (r#"{a = [1, "b", null], c = {d = true}}"#, json!({"a": [1, "b", null], "c": {"d": true}})),
        (r#"tomap({a = toset(["x", "y"])})"#, json!({"a": ["x", "y"]})),
        ("tolist([1.5, 2])", json!([1.5, 2])),
        ("[terraform_data.late.output]", json!(["late"])),
        ("null", json!(null)),
    ] {
        let late = match value.contains("late") {
            true => hcl::resource("terraform_data", "late", r#"input = "late""#),
            false => String::new(),
        };
        let output = format!("output \"both\" {{ value = [{LOOSE}.echo, {LOOSE}.pair] }}\n");
        ws.config(loose(&format!(r#"value = {value}; pair = ["a", 1]"#)) + &late + &output)?;
        ws.apply()?;
        assert_eq!(ws.outputs()?["both"], json!([expected, ["a", 1]]), "{value}");
        ws.expect_no_changes()?;
    }
    ws.config(loose(r#"pair = ["a"]"#))?;
    mentions(&ws.plan_error()?, &["pair"])
}

fn null_and_empty_are_one_value_on_request(cli: Cli) -> Result<()> {
    let ws = probe(cli, "")?;
    for (arguments, stored) in [("", json!(null)), ("labels = {}; weight = 1", json!({}))] {
        ws.config(loose(arguments))?;
        ws.apply()?;
        assert_eq!(ws.state()?.attributes(LOOSE)?["labels"], stored);
        ws.expect_no_changes()?;
    }
    Ok(())
}

fn a_deprecated_type_warns_in_its_own_words(cli: Cli) -> Result<()> {
    let ws = probe(cli, &loose(""))?;
    mentions(&ws.run(&["plan", "-json"])?.warnings(), &["Use probe_shape."])?;
    let schemas = ws.schemas()?;
    let provider = schemas["provider_schemas"].as_object().and_then(|all| all.values().next());
    let block = &provider.unwrap_or(&schemas)["resource_schemas"]["probe_loose"]["block"];
    assert_eq!(block["deprecated"], true);
    let description = block["description"].as_str().unwrap_or_default();
    mentions(description, &["\n- a pair\n", "```hcl\npair = [\n  \"a\", 1]\n```"])?;
    assert_eq!(block["attributes"]["weight"]["description"], "The weight. It is from 1 to 9.");
    Ok(())
}

fn a_function_takes_any_number_of_arguments(cli: Cli) -> Result<()> {
    let output = |calls: &str| format!("output \"joined\" {{ value = [{calls}] }}");
    let calls = r#"provider::probe::join("-"), provider::probe::join("-", 1, 2, 3)"#;
    let ws = probe(cli, &output(calls))?;
    ws.apply()?;
    assert_eq!(ws.outputs()?["joined"], json!(["", "1-2-3"]));
    ws.config(output(r#"provider::probe::join("-", 1, 100)"#))?;
    mentions(&ws.plan_error()?, &["numbers", "99"])
}

fn the_provider_learns_the_module_and_the_version_of_the_cli(cli: Cli) -> Result<()> {
    let meta = hcl::block("terraform", r#"provider_meta "probe" { module = "shop" }"#);
    let ws = probe(cli, &(meta + &loose("")))?;
    ws.apply()?;
    let version: serde_json::Value = serde_json::from_str(&ws.run(&["version", "-json"])?.stdout)?;
    let version = version["terraform_version"].as_str().unwrap_or_default();
    assert_eq!(ws.state()?.string(LOOSE, "context")?, format!("shop {version}"));
    Ok(())
}
