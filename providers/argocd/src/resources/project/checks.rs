//! What can be refused before the server sees it, and where to point when the server refuses.
//! Rules that differ between server versions are left to the server.

use std::collections::HashSet;

use interlock::{Config, Cx, Error, Path, Result, bail};

use super::Project;
use super::spec::Spec;
use crate::api;
use crate::resources::custom::Head;
use crate::resources::metadata::{Metadata, is_word};

pub fn check_role_name(name: &str) -> Result<()> {
    if !is_word(name, "-_") {
        bail!("{name:?} is not a role name: use letters and digits, with `-` and `_` inside");
    }
    Ok(())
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
    let roles = || Project::ATTR.spec.then(Spec::ATTR.role);
    let project = config.get(Head::ATTR.metadata.then(Metadata::ATTR.name).of_whole()).known();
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

/// The server stores UTC for a time zone that its database lacks.
pub fn expect_zones_kept(wanted: &Spec, stored: &Spec) -> Result<()> {
    let is_kept = |zone: &str| stored.sync_window.iter().any(|window| window.timezone == zone);
    let mut zones = wanted.sync_window.iter().map(|window| window.timezone.as_str());
    if let Some(zone) = zones.find(|zone| !matches!(*zone, "" | "UTC") && !is_kept(zone)) {
        return Err(Error::new(format!("The server stored UTC for the time zone {zone:?}"))
            .hint("Its time zone database lacks that name. Use another with the same times.")
            .at(in_spec(&Spec::ATTR.sync_window.path())));
    }
    Ok(())
}

fn in_spec(path: &Path) -> Path {
    Project::ATTR.spec.path().join(interlock::Step::Index(0)).concat(path)
}

/// Points a refusal at the part of the configuration that the server's message is about.
pub fn annotate_error(error: Error) -> Error {
    let message = api::message(&error).to_lowercase();
    let metadata = Head::ATTR.metadata;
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
