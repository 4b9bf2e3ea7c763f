//! What makes a project invalid. Messages are the server's own where a reply was recorded.

use std::collections::HashSet;

use serde_json::Value;

use super::error::{Result, refuse};
use super::shape::{list, text};
use super::{policy, windows};

/// The server's checks.
pub fn project(project: &Value) -> Result<()> {
    let spec = &project["spec"];
    destinations(list(&spec["destinations"]))?;
    let texts = |field: &str| list(&spec[field]).iter().map(text);
    if let Some(namespace) = repeated(texts("sourceNamespaces")) {
        refuse!(InvalidArgument, "source namespace '{namespace}' already added");
    }
    if texts("sourceRepos").any(|repo| repo == "!*") {
        refuse!(InvalidArgument, "source repository has an invalid format, '!*'");
    }
    if let Some(repo) = repeated(texts("sourceRepos")) {
        refuse!(InvalidArgument, "source repository '{repo}' already added");
    }
    if let Some(name) = repeated(list(&spec["roles"]).iter().map(|role| text(&role["name"]))) {
        refuse!(AlreadyExists, "role '{name}' already exists");
    }
    for each in list(&spec["roles"]) {
        role(text(&project["metadata"]["name"]), each)?;
    }
    windows::check(list(&spec["syncWindows"]))?;
    service_accounts(list(&spec["destinationServiceAccounts"]))
}

/// The checks of Kubernetes and the CRD, which bind outside writers too.
pub fn for_kubernetes(project: &Value) -> Result<()> {
    let name = text(&project["metadata"]["name"]);
    let invalid = format!("AppProject.argoproj.io {name:?} is invalid");
    object_name("AppProject", name)?;
    // It counts characters, whatever it says.
    if text(&project["spec"]["description"]).chars().count() > 255 {
        refuse!(
            InvalidArgument,
            "{invalid}: spec.description: Too long: may not be more than 255 bytes"
        );
    }
    Ok(())
}

pub fn object_name(kind: &str, name: &str) -> Result<()> {
    let invalid = format!("{kind}.argoproj.io {name:?} is invalid");
    let lower_case = !name.contains(|c: char| c.is_ascii_uppercase());
    if name.len() > 253 || !lower_case || !name.split('.').all(|label| is_word(label, "-")) {
        refuse!(
            InvalidArgument,
            "{invalid}: metadata.name: Invalid value: {name:?}: a lowercase RFC 1123 subdomain \
             must consist of lower case alphanumeric characters, '-' or '.', and must start and \
             end with an alphanumeric character (e.g. 'example.com', regex used for validation \
             is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')"
        );
    }
    Ok(())
}

fn destinations(destinations: &[Value]) -> Result<()> {
    for field in ["name", "server", "namespace"] {
        if destinations.iter().any(|destination| destination[field] == "!*") {
            refuse!(InvalidArgument, "{field} has an invalid format, '!*'");
        }
    }
    let keys = destinations.iter().map(|destination| {
        let cluster = destination.get("server").unwrap_or(&destination["name"]);
        format!("{}/{}", text(cluster), text(&destination["namespace"]))
    });
    if let Some(key) = repeated(keys) {
        refuse!(InvalidArgument, "destination '{key}' already added");
    }
    Ok(())
}

fn role(project: &str, role: &Value) -> Result<()> {
    let name = text(&role["name"]);
    if !is_word(name, "-_") {
        refuse!(
            InvalidArgument,
            "invalid role name '{name}'. Must consist of alphanumeric characters, '-' or '_', \
             and must start and end with an alphanumeric character"
        );
    }
    for (field, noun) in [("policies", "policy"), ("groups", "group")] {
        if let Some(item) = repeated(list(&role[field]).iter().map(text)) {
            refuse!(AlreadyExists, "{noun} '{item}' already exists for role '{name}'");
        }
    }
    list(&role["policies"]).iter().try_for_each(|rule| policy::check(project, name, text(rule)))?;
    list(&role["groups"]).iter().map(text).try_for_each(group)
}

fn group(name: &str) -> Result<()> {
    let quoted = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inner = quoted.unwrap_or(name);
    let problem = if quoted.is_none() && name.contains(',') {
        "must be quoted"
    } else if inner.trim().is_empty() {
        "is empty"
    } else if inner.trim() != inner {
        "cannot have leading or trailing whitespace"
    } else if inner.contains(['"', '\n', '\r', '\t']) {
        "contains invalid characters"
    } else {
        return Ok(());
    };
    refuse!(InvalidArgument, "group '{name}' {problem}")
}

fn service_accounts(accounts: &[Value]) -> Result<()> {
    for account in accounts {
        for field in ["server", "namespace"] {
            let glob = text(&account[field]);
            let unclosed = |open, close| glob.rfind(open) > glob.rfind(close);
            if glob.contains('!') || unclosed('[', ']') || unclosed('{', '}') {
                refuse!(InvalidArgument, "{field} has an invalid format, '{glob}'");
            }
        }
        let name = text(&account["defaultServiceAccount"]);
        if name.trim().is_empty() || name.contains(|c| "!*[]{}\\/".contains(c)) {
            refuse!(InvalidArgument, "defaultServiceAccount has an invalid format, '{name}'");
        }
    }
    let keys = accounts.iter().map(|a| format!("{}/{}", text(&a["server"]), text(&a["namespace"])));
    if let Some(key) = repeated(keys) {
        refuse!(InvalidArgument, "destinationServiceAccount '{key}' already added");
    }
    Ok(())
}

/// Letters and digits, with any of `inner` between them.
fn is_word(word: &str, inner: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    let ends = word.starts_with(plain) && word.ends_with(plain);
    ends && word.chars().all(|c| plain(c) || inner.contains(c))
}

fn repeated<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    items.into_iter().find(|item| !seen.insert(item.as_ref().to_owned()))
}
