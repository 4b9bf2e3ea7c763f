//! What can be refused before the server sees it, and where to point when the server refuses.
//! Rules that differ between server versions are left to the server.

use std::collections::HashSet;

use interlock::{Config, Cx, Error, Path, Result, bail};

use super::spec::Spec;
use super::{Metadata, Project};
use crate::api;

pub fn check_project_name(name: &str) -> Result<()> {
    let is_label =
        |label: &str| is_word(label, "-") && !label.contains(|c: char| c.is_ascii_uppercase());
    if name.len() > 253 || !name.split('.').all(is_label) {
        bail!(
            "{name:?} is not a DNS name: use lower-case letters and digits, with `-` and `.` inside"
        );
    }
    Ok(())
}

pub fn check_role_name(name: &str) -> Result<()> {
    if !is_word(name, "-_") {
        bail!("{name:?} is not a role name: use letters and digits, with `-` and `_` inside");
    }
    Ok(())
}

fn is_word(text: &str, inside: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inside.contains(c))
}

fn fields(policy: &str) -> Vec<&str> {
    policy.split(',').map(str::trim).collect()
}

/// The policies as the server will store them.
pub fn respaced(policies: &[String]) -> Vec<String> {
    policies.iter().map(|policy| fields(policy).join(", ")).collect()
}

fn check_policy(policy: &str, project: &str, role: &str) -> Result<()> {
    let ["p", subject, _resource, _action, object, effect] = fields(policy)[..] else {
        bail!(
            "write it as \"p, proj:{project}:{role}, RESOURCE, ACTION, {project}/OBJECT, allow\""
        );
    };
    if subject != format!("proj:{project}:{role}") {
        bail!("its subject must be proj:{project}:{role}");
    }
    if !object.starts_with(&format!("{project}/")) {
        bail!("its object must start with {project}/");
    }
    if !matches!(effect, "allow" | "deny") {
        bail!("its effect must be allow or deny");
    }
    Ok(())
}

pub fn validate(config: &Config<Project>, cx: &Cx) {
    let (spec, roles) = (Project::ATTR.spec, || Project::ATTR.spec.then(Spec::ATTR.role));
    let watches = || spec.then(Spec::ATTR.orphaned_resources);
    if config.get(watches()).known().is_some_and(|blocks| blocks.len() > 1) {
        cx.error(Error::new("There can be only one `orphaned_resources` block").at(watches()));
    }
    let project = config.get(Project::ATTR.metadata.then(Metadata::ATTR.name)).known();
    let mut names = HashSet::new();
    for role in config.get(roles()).known().unwrap_or_default() {
        for (policy, project) in
            role.policies.iter().filter_map(|policy| Some((policy, project.as_ref()?)))
        {
            if let Err(error) = check_policy(policy, project, &role.name) {
                cx.error(
                    error
                        .context(format!("Invalid policy rule {policy:?} in role {:?}", role.name))
                        .at(roles()),
                );
            }
        }
        if let Some(twice) = names.replace(role.name) {
            cx.error(Error::new(format!("There are two roles called {twice:?}")).at(roles()));
        }
    }
}

pub fn in_spec(path: &Path) -> Path {
    Project::ATTR.spec.path().join(interlock::Step::Index(0)).concat(path)
}

/// Points a refusal at the part of the configuration that the server's message is about.
pub fn blame(error: Error) -> Error {
    let message = api::message(&error).to_lowercase();
    let metadata = Project::ATTR.metadata;
    let attr = Spec::ATTR;
    let topics = [
        ("permission denied", Path::root()),
        ("policy", in_spec(&attr.role.path())),
        ("metadata.labels", metadata.then(Metadata::ATTR.labels).path()),
        ("metadata.annotations", metadata.then(Metadata::ATTR.annotations).path()),
        ("window", in_spec(&attr.sync_window.path())),
        ("schedule", in_spec(&attr.sync_window.path())),
        ("role", in_spec(&attr.role.path())),
        ("group", in_spec(&attr.role.path())),
        ("serviceaccount", in_spec(&attr.destination_service_account.path())),
        ("destination", in_spec(&attr.destination.path())),
        ("source namespace", in_spec(&attr.source_namespaces.path())),
        ("source", in_spec(&attr.source_repos.path())),
        ("namespace of the provided object", metadata.then(Metadata::ATTR.namespace).path()),
    ];
    match topics.into_iter().find(|(word, _)| message.contains(word)) {
        Some((_, path)) => error.at(path),
        None => error,
    }
}
