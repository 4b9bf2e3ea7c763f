//! Compares the values that a test expects with those that the CLI reports.

use anyhow::{Result, ensure};
use serde_json::Value;

/// Fails, naming each difference, unless `found` has all that `expected` has. An object may have
/// more members than expected; an array may not have more elements.
pub(super) fn expect_subset(place: &str, expected: &Value, found: &Value) -> Result<()> {
    let mut differences = Vec::new();
    compare(place, expected, Some(found), &mut differences);
    ensure!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

fn compare(place: &str, expected: &Value, found: Option<&Value>, differences: &mut Vec<String>) {
    match (expected, found) {
        // A misspelt name must not pass for a null attribute.
        (_, None) => differences.push(format!("{place} is absent or unknown, not {expected}")),
        // An empty object would match every other, so it falls through to equality.
        (Value::Object(members), Some(Value::Object(found))) if !members.is_empty() => {
            for (name, member) in members {
                compare(&format!("{place}.{name}"), member, found.get(name), differences);
            }
        }
        (Value::Array(items), Some(Value::Array(found))) if items.len() == found.len() => {
            for (index, item) in items.iter().enumerate() {
                compare(&format!("{place}[{index}]"), item, found.get(index), differences);
            }
        }
        (_, Some(found)) if found == expected => {}
        (_, Some(found)) => differences.push(format!("{place} is {found}, not {expected}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::expect_subset;

    #[test]
    fn only_objects_may_have_more_than_is_expected() {
        let found = json!({"id": "a", "note": null, "rules": [{"port": 80, "tags": {"x": "y"}}]});
        expect_subset("r", &json!({"note": null, "rules": [{"port": 80}]}), &found).unwrap();
        for (expected, message) in [
            (json!({"rules": [{"port": "80"}]}), r#"r.rules[0].port is 80, not "80""#),
            (json!({"rules": [{"tags": {}}]}), r#"r.rules[0].tags is {"x":"y"}, not {}"#),
            (json!({"rules": []}), "not []"),
            (json!({"nite": null}), "r.nite is absent or unknown"),
            (json!({"id": "b", "note": ""}), "not \"b\"\nr.note is null"),
        ] {
            let error = expect_subset("r", &expected, &found).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
