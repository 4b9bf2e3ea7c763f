//! The policy lines of a role.

use super::error::{Result, refuse};

const RESOURCES: [&str; 6] =
    ["applications", "applicationsets", "repositories", "exec", "logs", "clusters"];
const ACTIONS: [&str; 7] = ["get", "create", "update", "delete", "sync", "override", "*"];

pub fn respace(rule: &str) -> String {
    fields(rule).join(", ")
}

pub fn check(project: &str, role: &str, rule: &str) -> Result<()> {
    if let Some(problem) = problem(project, role, rule) {
        refuse!(InvalidArgument, "invalid policy rule '{rule}': {problem}");
    }
    Ok(())
}

fn fields(rule: &str) -> Vec<&str> {
    rule.split(',').map(|field| field.trim_matches(' ')).collect()
}

fn problem(project: &str, role: &str, rule: &str) -> Option<String> {
    let ["p", subject, resource, action, object, effect] = fields(rule)[..] else {
        return Some("must be of the form: 'p, sub, res, act, obj, eft'".to_owned());
    };
    let qualified = ["action/", "update/", "delete/"].iter().any(|verb| action.contains(verb));
    Some(if subject != format!("proj:{project}:{role}") {
        format!("policy subject must be: 'proj:{project}:{role}', not '{subject}'")
    } else if !RESOURCES.contains(&resource) {
        format!(
            "project resource must be: 'applications', 'applicationsets', 'repositories', \
             'exec', 'logs' or 'clusters', not '{resource}'"
        )
    } else if !ACTIONS.contains(&action) && !qualified {
        format!("invalid action '{action}'")
    } else if !is_object_of(project, object) {
        format!(
            "object must be of form '{project}/*', '{project}[/<NAMESPACE>]/<APPNAME>' or \
             '{project}/<APPNAME>', not '{object}'"
        )
    } else if !["allow", "deny"].contains(&effect) {
        "effect must be: 'allow' or 'deny'".to_owned()
    } else {
        return None;
    })
}

fn is_object_of(project: &str, object: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_*-.".contains(c))
    };
    let rest = object.strip_prefix(&format!("{project}/"));
    rest.is_some_and(|rest| rest.splitn(2, '/').all(is_name))
}
