//! Compares a schema with that of the provider it replaces.

use anyhow::{Result, ensure};
use serde_json::Value;

/// Fails unless `ours` takes every configuration and state that `theirs` does. Each is the schema
/// of one type from `providers schema -json`, and `place` names it in errors.
pub fn expect_superset(place: &str, theirs: &Value, ours: &Value) -> Result<()> {
    // A higher version would stop upstream from reading the state again.
    ensure!(ours["version"] == theirs["version"], "{place} has version {}", ours["version"]);
    ensure!(compare(place, &theirs["block"], &ours["block"])? > 0, "{place} is empty");
    Ok(())
}

/// Gives the number of attributes compared.
fn compare(place: &str, theirs: &Value, ours: &Value) -> Result<usize> {
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let settable = |a: &Value| a["required"] == true || a["optional"] == true;
    let mut compared = 0;
    for (name, old) in members(&theirs["attributes"]) {
        let (place, new) = (format!("{place}/{name}"), &ours["attributes"][&name]);
        for part in ["/type", "/nested_type/nesting_mode"] {
            ensure!(new.pointer(part) == old.pointer(part), "{place} is {new}, and was {old}");
        }
        ensure!(new["sensitive"] == true || old["sensitive"] != true, "{place} is shown");
        // SDKv2 marks every resource's `id` optional, yet refuses a configuration that sets it.
        let is_implicit = name == "id" && old["computed"] == true;
        ensure!(settable(new) || !settable(&old) || is_implicit, "{place} cannot be set");
        compared += 1 + compare(&place, &old["nested_type"], &new["nested_type"])?;
    }
    for (name, new) in members(&ours["attributes"]) {
        let was_required = theirs["attributes"][&name]["required"] == true;
        ensure!(new["required"] != true || was_required, "{place}/{name} is required");
    }
    for (name, old) in members(&theirs["block_types"]) {
        let (place, new) = (format!("{place}/{name}"), &ours["block_types"][&name]);
        ensure!(new["nesting_mode"] == old["nesting_mode"], "{place} nests differently");
        compared += compare(&place, &old["block"], &new["block"])?;
    }
    Ok(compared)
}
