//! Clusters, repositories, credentials, certificates and GPG keys.
//!
//! The server answers for a missing one with 403, 500 or another entry, so they are only ever
//! looked up in their lists.

use std::time::Duration;

use interlock::concurrency::Held;
use interlock::{Cx, Effect, Error, Result};
use interlock_http::{Failure, Reply, Request, Verdict};
use serde_json::{Value, json};

use super::{Api, SHARED_FOR, code, conflict_if_taken, listed};
use crate::backend::{Edit, Reading, Registry, items, text};

/// A new host key takes about a minute to reach the repo server.
const HOST_KEY_DELAY: Duration = Duration::from_secs(120);
/// The members that decide whether a repository can be reached.
const ACCESS_MEMBERS: [&str; 8] =
    ["username", "password", "bearerToken", "ssh", "tls", "githubApp", "gcp", "azure"];

/// Whether the server could not use a cluster. It passes on the cluster's own 401 and 403.
pub fn is_cluster_failure(message: &str) -> bool {
    ["server version", "REST config", "the server has asked for", "forbidden: User"]
        .iter()
        .any(|phrase| message.contains(phrase))
}

pub fn is_unknown_host(message: &str) -> bool {
    message.contains("knownhosts: key is unknown")
}

fn route(list: Registry) -> [&'static str; 3] {
    let name = match list {
        Registry::Clusters => "clusters",
        Registry::Repositories => "repositories",
        Registry::Credentials => "repocreds",
        Registry::Certificates => "certificates",
        Registry::GpgKeys => "gpgkeys",
    };
    ["api", "v1", name]
}

fn entry_route(list: Registry, id: &Value) -> Vec<&str> {
    [&route(list)[..], &[text(id)]].concat()
}

/// A failed connection test has the code of any other failure, and nothing tells them apart.
fn is_unexplained(error: &Error) -> bool {
    Failure::reply(error).is_some_and(|reply| code(reply) == Some(code::UNKNOWN))
}

/// Each ConfigMap takes one write at a time, and the server cannot even read two GPG keys at once.
async fn turn(cx: &Cx, list: Registry) -> Result<Option<Held>> {
    match list {
        Registry::Certificates | Registry::GpgKeys => cx.lock(route(list)[2]).await.map(Some),
        _ => Ok(None),
    }
}

async fn write(cx: &Cx, list: Registry, request: Request<'_>, entry: &Value) -> Result<Reply> {
    let body = if list == Registry::Certificates { &json!({ "items": [entry] }) } else { entry };
    let request = request.json(body).confidential().retry_limit(HOST_KEY_DELAY);
    let request = request.rule(move |reply| match text(&reply.member("message")) {
        message if is_unknown_host(message) => Some(Verdict::Retry),
        message if list == Registry::Clusters && is_cluster_failure(message) => Some(Verdict::Fail),
        _ => None,
    });
    let _turn = turn(cx, list).await?;
    let reply = request.send(cx).await?;
    reply.expect_from_api().map(|()| reply)
}

impl Api {
    pub async fn entries(&self, cx: &Cx, list: Registry, reading: Reading) -> Result<Vec<Value>> {
        let request = self.http.get(&route(list)).confidential().shared(SHARED_FOR);
        let request = if reading == Reading::Current { request.fresh() } else { request };
        let _turn = if list == Registry::GpgKeys { turn(cx, list).await? } else { None };
        listed(&request.send(cx).await?)
    }

    /// The repositories, each with a new test of its connection. Otherwise a result lasts an hour.
    pub async fn retested_repositories(&self, cx: &Cx) -> Result<Vec<Value>> {
        let request = self.http.get(&route(Registry::Repositories)).query("forceRefresh", "true");
        listed(&request.confidential().shared(Duration::ZERO).fresh().send(cx).await?)
    }

    pub async fn gpg_key(&self, cx: &Cx, id: &str) -> Result<Value> {
        let _turn = turn(cx, Registry::GpgKeys).await?;
        let reply = self.http.get(&entry_route(Registry::GpgKeys, &id.into())).send(cx).await?;
        Ok(reply.member("keyData"))
    }

    pub async fn add(&self, cx: &Cx, list: Registry, entry: &Value) -> Result<()> {
        match write(cx, list, self.http.post(&route(list)), entry).await {
            Ok(reply) if !items(&reply.member("skipped")).is_empty() => {
                Err(Error::new("The server has that key already").with_effect(Effect::Conflict))
            }
            Ok(_) => Ok(()),
            Err(error) if is_unexplained(&error) => {
                let Ok(entries) = self.entries(cx, list, Reading::Current).await else {
                    return Err(error);
                };
                let is_stored = entries.iter().any(|it| list.name_of(it) == list.name_of(entry));
                Err(if is_stored { error } else { error.with_effect(Effect::Refused) })
            }
            Err(error) => Err(conflict_if_taken(error)),
        }
    }

    pub async fn edit(&self, cx: &Cx, list: Registry, edit: Edit<'_>) -> Result<()> {
        let request = match list {
            Registry::Clusters => {
                // Without this list the server would erase the credentials that its replies hide.
                let put = self.http.put(&entry_route(list, &edit.live["server"]));
                edit.changed.iter().fold(put, |put, member| put.query("updatedFields", member))
            }
            Registry::Repositories => {
                self.test_access(cx, &edit).await?;
                self.http.put(&entry_route(list, &edit.live["repo"]))
            }
            // The server cannot decode the URL in the PUT of credentials.
            Registry::Credentials | Registry::Certificates => {
                self.http.post(&route(list)).query("upsert", "true")
            }
            Registry::GpgKeys => return Ok(()),
        };
        match write(cx, list, request, edit.wanted).await {
            Err(error) if is_unexplained(&error) => Err(error.with_effect(Effect::Refused)),
            written => written.map(drop),
        }
    }

    /// An update tests nothing. A create tests a repository that has no project, and only then
    /// refuses it as a duplicate, so it serves as a trial that changes nothing.
    async fn test_access(&self, cx: &Cx, edit: &Edit<'_>) -> Result<()> {
        let is_access = |member: &String| ACCESS_MEMBERS.iter().any(|it| member.starts_with(it));
        if !edit.changed.iter().any(is_access) || !text(&edit.live["project"]).is_empty() {
            return Ok(());
        }
        // Under another spelling of its URL, the repository would be stored a second time.
        let mut trial = edit.wanted.clone();
        trial["repo"] = edit.live["repo"].clone();
        let list = Registry::Repositories;
        match write(cx, list, self.http.post(&route(list)), &trial).await {
            Err(error) if is_unexplained(&error) => Err(error.with_effect(Effect::Refused)),
            _ => cx.check(),
        }
    }

    /// Never repeated without a look at the list: for a missing repository or credentials, the
    /// server deletes a similar entry.
    pub async fn remove(&self, cx: &Cx, list: Registry, live: &Value) -> Result<()> {
        let delete = |id| self.http.delete(&entry_route(list, id));
        let request = match list {
            Registry::Clusters => delete(&live["server"]),
            Registry::Repositories => {
                delete(&live["repo"]).query("appProject", text(&live["project"]))
            }
            Registry::Credentials => delete(&live["url"]),
            Registry::Certificates => {
                // The name is a pattern, and an empty one matches every host.
                let name = text(&live["serverName"]);
                super::check_name(name)?;
                let pattern = name.replace('\\', "\\\\").replace('*', "\\*").replace('?', "\\?");
                let subtype =
                    if live["certType"] == "ssh" { text(&live["certSubType"]) } else { "" };
                (self.http.delete(&route(list)).query("hostNamePattern", &pattern))
                    .query("certType", text(&live["certType"]))
                    .query("certSubType", subtype)
            }
            Registry::GpgKeys => {
                self.http.delete(&route(list)).query("keyID", text(&live["keyID"]))
            }
        };
        let _turn = turn(cx, list).await?;
        let sent = request.header("Content-Type", "application/json").send(cx).await;
        self.http.deleted(sent, |reply| reply.grpc_not_found().is_some())
    }
}
