//! Applications, as far as they stand in the way of changing their project.

use serde_json::Value;

use super::applications::admission::{project_name, sources};
use super::error::{Result, refuse};
use super::shape::{list, text};

/// An application. An empty `repo` or `server` is not checked against the project.
#[derive(Clone, Debug, Default)]
pub struct Application {
    /// The project that it belongs to.
    pub project: String,
    /// The URL of its source.
    pub repo: String,
    /// The URL of its destination cluster.
    pub server: String,
    /// Its destination namespace.
    pub namespace: String,
}

impl Application {
    /// An application that only keeps `project` from being deleted.
    pub fn of(project: &str) -> Self {
        Self { project: project.to_owned(), ..Self::default() }
    }

    pub(super) fn stored(application: &Value) -> Self {
        let (spec, owned) = (&application["spec"], |value| text(value).to_owned());
        Self {
            project: project_name(application).to_owned(),
            repo: owned(&sources(spec)[0]["repoURL"]),
            server: owned(&spec["destination"]["server"]),
            namespace: owned(&spec["destination"]["namespace"]),
        }
    }

    fn source_allowed(&self, spec: &Value) -> bool {
        let repos = list(&spec["sourceRepos"]);
        self.repo.is_empty() || repos.iter().any(|repo| glob(text(repo), &self.repo))
    }

    fn destination_allowed(&self, spec: &Value) -> bool {
        self.server.is_empty()
            || list(&spec["destinations"]).iter().any(|allowed| {
                glob(text(&allowed["server"]), &self.server)
                    && glob(text(&allowed["namespace"]), &self.namespace)
            })
    }
}

/// Refuses a new spec that forbids what the old one allowed to any of `users`.
pub fn check_update(users: &[Application], old: &Value, new: &Value) -> Result<()> {
    let stranded = |what: &str, allowed: fn(&Application, &Value) -> bool| {
        let count = users.iter().filter(|app| allowed(app, old) && !allowed(app, new)).count();
        (count > 0).then(|| format!("{count} applications {what} became invalid"))
    };
    let source = stranded("source", Application::source_allowed);
    let destination = stranded("destination", Application::destination_allowed);
    let problems: Vec<_> = source.into_iter().chain(destination).collect();
    if !problems.is_empty() {
        refuse!(InvalidArgument, "as a result of project update {}", problems.join(" and "));
    }
    Ok(())
}

/// Only `*` is special.
pub fn glob(pattern: &str, value: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == value };
    value.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|skip| rest.get(skip..)).any(|rest| glob(tail, rest))
    })
}
