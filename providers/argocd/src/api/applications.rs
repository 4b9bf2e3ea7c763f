//! Applications. Their Helm values may hold secrets, so no body is logged.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Flights, Guarded, Result};
use interlock_http::{Failure, Reply, Request, Verdict};
use serde_json::{Value, json};

use super::{Api, SHARED_FOR, check_name, code, created, document, listed, without_status};
use crate::backend::{Options, Place, Reading, text};

const ROUTE: [&str; 3] = ["api", "v1", "applications"];
/// This many applications of a namespace are read one by one before a list is considered.
const FEW: usize = 5;
/// A list is worth it once it holds at most this many applications for each one read so far.
const WORTH_OF_A_READ: usize = 40;
/// Validation renders every source, which is as slow as the repositories are.
const RENDERING_LIMIT: Duration = Duration::from_secs(20 * 60);

type ByName = Arc<HashMap<String, Value>>;

/// What a run has learnt of each namespace. The CLI asks about one application at a time, and
/// never says how many are to come.
#[derive(Default)]
pub struct Listings {
    reads: Guarded<HashMap<String, usize>>,
    sizes: Flights<String, Option<usize>>,
    lists: Flights<String, Option<ByName>>,
}

fn route(name: &str) -> Result<Vec<&str>> {
    check_name(name)?;
    Ok([&ROUTE[..], &[name]].concat())
}

fn validated(request: Request<'_>, options: Options) -> Request<'_> {
    request.query("validate", &options.validate.to_string()).timeout(RENDERING_LIMIT).confidential()
}

impl Api {
    pub async fn application(
        &self,
        cx: &Cx,
        at: Place<'_>,
        reading: Reading,
    ) -> Result<Option<Value>> {
        let namespace = match at.namespace {
            Some(namespace) => namespace.to_owned(),
            None => self.home(cx).await?,
        };
        if reading == Reading::Lookup {
            return self.named_application(cx, at.name, &namespace).await;
        }
        if reading != Reading::Current {
            // Lists come from a replica's cache, which may be behind the state.
            match self.listed_application(cx, at.name, &namespace).await? {
                Some(it) if it["metadata"]["generation"].as_i64() >= Some(at.generation) => {
                    return Ok(Some(it));
                }
                None if reading == Reading::Preview => return Ok(None),
                _ => {}
            }
        }
        // Without a project the server answers 403 for a missing application.
        let request = self.http.get(&route(at.name)?).confidential();
        let request = request.query("appNamespace", &namespace).query("project", at.project);
        let lacks_project = |reply: &Reply| code(reply) == Some(code::INVALID_ARGUMENT);
        match Failure::absent_if(self.find(cx, request, at.name).await, lacks_project)? {
            Some(Some(reply)) => document(&reply).map(Some),
            // The 404 also covers an application of another project.
            Some(None) => {
                let named = self.named_application(cx, at.name, &namespace).await?;
                Ok(named.filter(|it| it["spec"]["project"] != at.project))
            }
            None => self.named_application(cx, at.name, &namespace).await,
        }
    }

    fn applications_in(&self, namespace: &str) -> Request<'_> {
        self.http.get(&ROUTE).query("appNamespace", namespace).confidential()
    }

    async fn named_application(&self, cx: &Cx, name: &str, ns: &str) -> Result<Option<Value>> {
        let reply = self.applications_in(ns).query("name", name).send(cx).await?;
        Ok(listed(&reply)?.into_iter().find(|it| it["metadata"]["name"] == name))
    }

    async fn listed_application(&self, cx: &Cx, name: &str, ns: &str) -> Result<Option<Value>> {
        match self.list_if_worthwhile(cx, ns).await? {
            Some(list) => Ok(list.get(name).cloned()),
            None => self.named_application(cx, name, ns).await,
        }
    }

    /// A list that fails, as one that is too large does, leaves the reads to go one by one.
    async fn list_if_worthwhile(&self, cx: &Cx, namespace: &str) -> Result<Option<ByName>> {
        let Listings { reads, sizes, lists } = &self.listings;
        let reads = reads.with(|reads| {
            let count = reads.entry(namespace.to_owned()).or_default();
            *count += 1;
            *count
        });
        if reads <= FEW {
            return Ok(None);
        }
        let fetch = async |request: Request<'_>| {
            let sent = request.retry_limit(Duration::ZERO).send(cx).await;
            cx.check().map(|()| sent.and_then(|reply| listed(&reply)).ok())
        };
        let names = self.applications_in(namespace).query("fields", "items.metadata.name");
        let count = async { Ok(fetch(names).await?.map(|names| names.len())) };
        let size = sizes.once(cx, namespace.into(), count).await?;
        if size.is_none_or(|size| size > reads * WORTH_OF_A_READ) {
            return Ok(None);
        }
        let index = async {
            let by_name = |it: Value| (text(&it["metadata"]["name"]).to_owned(), it);
            let all = fetch(self.applications_in(namespace)).await?;
            Ok(all.map(|all| Arc::new(all.into_iter().map(by_name).collect())))
        };
        lists.get(cx, namespace.into(), SHARED_FOR, index).await
    }

    pub async fn create_application(
        &self,
        cx: &Cx,
        body: &Value,
        options: Options,
    ) -> Result<Value> {
        created(validated(self.http.post(&ROUTE), options).json(body).send(cx).await)
    }

    pub async fn replace_application(
        &self,
        cx: &Cx,
        body: Value,
        options: Options,
    ) -> Result<Value> {
        let request = self.http.put(&route(text(&body["metadata"]["name"]))?);
        document(&validated(request, options).json(&without_status(body)).send(cx).await?)
    }

    pub async fn delete_application(&self, cx: &Cx, live: &Value, options: Options) -> Result<()> {
        let name = text(&live["metadata"]["name"]);
        let request = self
            .http
            .delete(&route(name)?)
            .query("cascade", &options.cascade.to_string())
            .query("appNamespace", text(&live["metadata"]["namespace"]))
            .query("project", text(&live["spec"]["project"]));
        self.delete(cx, request, &[name]).await
    }

    pub async fn sync(&self, cx: &Cx, live: &Value, sync: &Value) -> Result<Value> {
        let route = [route(text(&live["metadata"]["name"]))?, vec!["sync"]].concat();
        let body = json!({
            "appNamespace": live["metadata"]["namespace"],
            "prune": sync["prune"],
            "syncOptions": { "items": sync["syncOptions"] },
        });
        let is_busy =
            |reply: &Reply| text(&reply.member("message")).contains("already in progress");
        let request = self.http.post(&route).json(&body).confidential().idempotent();
        let request = request.rule(move |reply| is_busy(reply).then_some(Verdict::Retry));
        document(&request.retry_limit(RENDERING_LIMIT).send(cx).await?)
    }
}
