//! A project's two lists of each role's tokens: one in `spec`, one in `status`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::shape::{list, list_mut, text};
use crate::uuid::uuid;

/// What the server keeps of a project or account token.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Token {
    /// The JWT's `jti`.
    #[serde(default)]
    pub id: String,
    /// When it was issued, in Unix seconds.
    pub iat: i64,
    /// When it expires, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
}

impl Token {
    /// An empty `id` gets a random one, and a lifetime that is not positive is endless.
    pub(super) fn new(id: &str, now: i64, lifetime: i64) -> Self {
        let id = if id.is_empty() { uuid() } else { id.to_owned() };
        Self { id, iat: now, exp: (lifetime > 0).then(|| now.saturating_add(lifetime)) }
    }

    pub(super) fn requested(request: &Value, now: i64) -> Self {
        Self::new(text(&request["id"]), now, request["expiresIn"].as_i64().unwrap_or(0))
    }
}

pub fn role<'a>(project: &'a Value, name: &str) -> Option<&'a Value> {
    list(&project["spec"]["roles"]).iter().find(|role| role["name"] == name)
}

pub fn in_spec<'a>(project: &'a Value, name: &str) -> &'a [Value] {
    role(project, name).map_or(&[], |role| list(&role["jwtTokens"]))
}

pub fn in_status<'a>(project: &'a Value, role: &str) -> &'a [Value] {
    list(&project["status"]["jwtTokensByRole"][role]["items"])
}

/// Finds an entry by `id`, or failing that *any* entry of the second `iat`.
pub fn find(entries: &[Value], id: &str, iat: i64) -> Option<usize> {
    let by_id = entries.iter().position(|entry| entry["id"] == id);
    by_id.or_else(|| entries.iter().position(|entry| iat != -1 && entry["iat"] == iat))
}

/// Both copies as one list, newest first. The spec's entry wins.
pub fn union(project: &Value, role: &str) -> Vec<Token> {
    let mut by_id = BTreeMap::new();
    for entry in in_status(project, role).iter().chain(in_spec(project, role)) {
        let iat = entry["iat"].as_i64().unwrap_or(0);
        let id = entry["id"].as_str().map_or_else(|| iat.to_string(), str::to_owned);
        by_id.insert(id.clone(), Token { id, iat, exp: entry["exp"].as_i64() });
    }
    let mut tokens: Vec<_> = by_id.into_values().collect();
    tokens.sort_by_key(|token| Reverse(token.iat));
    tokens
}

/// Sets both copies to their union, with ties in random order, and forgets missing roles.
pub fn normalise(project: &mut Value) {
    let mut by_role = Map::new();
    for index in 0..list(&project["spec"]["roles"]).len() {
        let name = text(&project["spec"]["roles"][index]["name"]).to_owned();
        let mut tokens = union(project, &name);
        tokens.chunk_by_mut(|a, b| a.iat == b.iat).for_each(fastrand::shuffle);
        if tokens.is_empty() {
            by_role.insert(name, json!({}));
        } else {
            project["spec"]["roles"][index]["jwtTokens"] = json!(tokens);
            by_role.insert(name, json!({"items": tokens}));
        }
    }
    project["status"] =
        if by_role.is_empty() { json!({}) } else { json!({"jwtTokensByRole": by_role}) };
}

pub fn add(project: &mut Value, name: &str, token: &Token) {
    for role in list_mut(project, "/spec/roles").iter_mut().filter(|role| role["name"] == name) {
        role["jwtTokens"] = [list(&role["jwtTokens"]), &[json!(token)]].concat().into();
    }
    normalise(project);
}

/// Removes from each copy what [`find`] finds there, and says whether that was anything.
pub fn remove(project: &mut Value, name: &str, id: &str, iat: i64) -> bool {
    let Some(index) = list(&project["spec"]["roles"]).iter().position(|r| r["name"] == name) else {
        return false;
    };
    let mut removed = false;
    let copies =
        [format!("/spec/roles/{index}/jwtTokens"), format!("/status/jwtTokensByRole/{name}/items")];
    for copy in copies {
        if let Some(Value::Array(entries)) = project.pointer_mut(&copy)
            && let Some(found) = find(entries, id, iat)
        {
            entries.remove(found);
            removed = true;
        }
    }
    removed
}
