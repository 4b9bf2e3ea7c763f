//! An object's status, for messages and for state.

use serde_json::Value;

use crate::free_form::{members, text};
use crate::meta::Strings;

/// A `status` attribute with one key, or with none if TMC has not reported `value`.
pub fn single_entry(key: &str, value: &Value) -> Strings {
    match value.as_str() {
        Some(value) => Strings::from([(key.to_owned(), value.to_owned())]),
        None => Strings::new(),
    }
}

/// The phase, the health and the conditions that do not hold.
pub fn describe(what: &str, object: &Value) -> String {
    let status = &object["status"];
    let failing =
        members(&status["conditions"]).filter(|(_, condition)| condition["status"] != "TRUE");
    let failing = failing.map(|(name, condition)| {
        let words = [text(&condition["reason"]), text(&condition["message"])]
            .into_iter()
            .filter(|text| !text.is_empty());
        format!(
            "; {name} is {}{}",
            text(&condition["status"]),
            words.map(|words| format!(": {words}")).collect::<String>()
        )
    });
    let health =
        status["health"].as_str().map(|health| format!(" and {health}")).unwrap_or_default();
    format!(
        "{what} is {}{health}{}",
        status["phase"].as_str().unwrap_or("in no phase yet"),
        failing.collect::<String>()
    )
}
