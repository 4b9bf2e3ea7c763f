//! Compares a recorded reply with a simulated one, allowing only for what no two runs share.
//!
//! - Random UUIDs and resource versions may differ, but must pair up one to one over the whole
//!   replay. So a version must change exactly when the recorded one did.
//! - A JWT with a random id is compared by its claims. Any other must be the same to the byte.
//! - Token entries of one second come in random order, in lists and in a message that names them.
//! - The hash in the message about a duplicate window is one of Go's memory layout.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

/// The simulator's value for each recorded one.
#[derive(Default)]
pub struct Pairs(BTreeMap<String, String>);

impl Pairs {
    /// Puts the simulator's values into a recorded request.
    pub fn translate(&self, recorded: &Value) -> Value {
        match recorded {
            Value::String(text) => self.0.get(text).unwrap_or(text).as_str().into(),
            Value::Array(items) => items.iter().map(|item| self.translate(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(k, v)| (k, self.translate(v))).collect(),
            other => other.clone(),
        }
    }

    /// Whether two values of the field `key` agree.
    pub fn agree(&mut self, key: &str, recorded: &Value, ours: &Value) -> bool {
        match (recorded, ours) {
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len()
                    && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| self.agree(k, a, b)))
            }
            (Value::Array(a), Value::Array(b)) => {
                let (a, b) = (settle_ties(a), settle_ties(b));
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| self.agree(key, a, b))
            }
            (Value::String(a), Value::String(b)) => self.texts_agree(key, a, b),
            _ => recorded == ours,
        }
    }

    fn texts_agree(&mut self, key: &str, recorded: &str, ours: &str) -> bool {
        if key == "resourceVersion" || (is_uuid(recorded) && is_uuid(ours)) {
            let taken = self.0.iter().any(|(theirs, mine)| mine == ours && theirs != recorded);
            return !taken && self.0.entry(recorded.into()).or_insert(ours.into()) == ours;
        }
        if let (Some((a, a_claims)), Some((b, b_claims))) = (jwt_in(recorded), jwt_in(ours))
            && a_claims["jti"].as_str().is_some_and(is_uuid)
        {
            return recorded.replace(a, b) == ours && self.agree("", &a_claims, &b_claims);
        }
        settle_message(recorded) == settle_message(ours)
    }
}

/// The JWT in a token or a cookie, and its claims.
pub fn jwt_in(text: &str) -> Option<(&str, Value)> {
    let jwt = text.split(['=', ';']).find(|part| part.starts_with("eyJ"))?;
    let payload = URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    Some((jwt, serde_json::from_slice(&payload).ok()?))
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn settle_ties(items: &[Value]) -> Vec<Value> {
    let mut items = items.to_vec();
    for tie in items.chunk_by_mut(|a, b| a["iat"].is_i64() && a["iat"] == b["iat"]) {
        tie.sort_by_key(|entry| entry["id"].to_string());
    }
    items
}

fn settle_message(text: &str) -> String {
    if let Some((head, tail)) = text.split_once("(hash=") {
        return format!("{head}{}", tail.trim_start_matches(|c: char| c.is_ascii_digit()));
    }
    let mut parts = text.trim_end_matches('"').split("Roles,0,JWTTokens,");
    let head = parts.next().unwrap_or_default();
    let mut fields: Vec<_> = parts.filter_map(|key| key.split(',').nth(1)).collect();
    fields.sort_unstable();
    if fields.is_empty() { text.to_owned() } else { format!("{head}{fields:?}") }
}

#[test]
fn the_comparison_can_fail() {
    use serde_json::json;
    let mut pairs = Pairs::default();
    let mut versions = |a: &str, b: &str| pairs.agree("resourceVersion", &a.into(), &b.into());
    assert!(versions("200", "1") && versions("200", "1"));
    assert!(!versions("200", "2") && !versions("201", "1"));
    for (recorded, ours) in [
        (json!({"a": 1}), json!({"a": 1, "b": 1})),
        (json!({"a": 1}), json!({"a": "1"})),
        (json!("one"), json!("two")),
        (json!([{"iat": 2}, {"iat": 1}]), json!([{"iat": 1}, {"iat": 2}])),
    ] {
        assert!(!pairs.agree("", &recorded, &ours), "{recorded} is not {ours}");
    }
}
