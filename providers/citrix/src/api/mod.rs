//! The routes of the Citrix orchestration API that the provider uses.

mod jobs;
mod lookup;
mod objects;
mod site;
mod types;

use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Flights, Result, random_uuid};
use interlock_http::{Client, Method, Reply, Request, Verdict};
use serde_json::Value;

pub use jobs::{Job, JobFailed};
pub use lookup::{Lookup, Query, Wanted};
pub use site::Routing;
pub use types::{Hypervisor, LivePool, Node, Pair};

/// How long a connection or a listing is shared. A miss refetches sooner.
const SHARED_FOR: Duration = Duration::from_secs(120);
/// The status of a cloud site that must be woken first.
const DORMANT: u16 = 530;

pub struct Api {
    http: Client,
    customer: String,
    routing: Routing,
    site: Flights<(), Arc<site::Site>>,
    hypervisors: Flights<String, Arc<Hypervisor>>,
    listings: Flights<(String, Query), Arc<Vec<Node>>>,
}

/// The value for `name` in a list of name and value pairs, in any case.
fn parameter(list: &Value, name: &str) -> Option<String> {
    let member = |pair: &Value, key: &str| {
        let (_, value) =
            pair.as_object()?.iter().find(|(found, _)| found.eq_ignore_ascii_case(key))?;
        Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    let is_wanted =
        |pair: &&Value| member(pair, "name").is_some_and(|found| found.eq_ignore_ascii_case(name));
    member(list.as_array()?.iter().find(is_wanted)?, "value")
}

/// Whether the service says, in either of its error bodies, that the object does not exist.
fn is_gone(reply: &Reply) -> bool {
    let says_so = ["detail", "ErrorMessage"]
        .iter()
        .any(|name| reply.member(name) == "Object does not exist.");
    says_so && matches!(reply.status(), 404 | 500)
}

pub fn verdict(reply: &Reply) -> Option<Verdict> {
    let delay = parameter(&reply.member("parameters"), "retryDelay")
        .and_then(|text| reply.delay_until(&text));
    match reply.status() {
        _ if is_gone(reply) => Some(Verdict::Fail),
        DORMANT => Some(Verdict::Fail),
        429 => Some(Verdict::SlowDown(delay)),
        500 | 503 => Some(Verdict::Uncertain(delay)),
        _ => None,
    }
}

impl Api {
    pub fn new(http: Client, customer: &str, routing: Routing) -> Self {
        let (site, hypervisors, listings) = Default::default();
        Self { http, customer: customer.to_owned(), routing, site, hypervisors, listings }
    }

    /// A request with the headers of every route but sign-in. Its errors quote the transaction
    /// id, which Citrix support asks for.
    fn traced(&self, method: Method, route: &[&str]) -> Result<Request<'_>> {
        let id = random_uuid()?;
        let request = self.http.request(method, route).header("Citrix-CustomerId", &self.customer);
        Ok(request.header("Citrix-TransactionId", &id).note(format!("Transaction id: {id}")))
    }

    /// A request to `route` within the site.
    async fn request(&self, cx: &Cx, method: Method, route: &[&str]) -> Result<Request<'_>> {
        let site = self.site(cx).await?;
        let route: Vec<&str> =
            site.prefix.iter().map(String::as_str).chain(route.iter().copied()).collect();
        Ok(self.traced(method, &route)?.header("Citrix-InstanceId", &site.id))
    }

    /// A read that passes the service's cache, since what it finds decides whether an object exists.
    async fn uncached(&self, cx: &Cx, route: &[&str]) -> Result<Request<'_>> {
        let request = self.request(cx, Method::GET, route).await?;
        // Only connections and their pools have the cache, and the parameter.
        let is_cached = route.first() == Some(&"hypervisors");
        Ok(if is_cached { request.query("noCache", "true") } else { request })
    }

    async fn get<T: serde::de::DeserializeOwned>(
        &self,
        cx: &Cx,
        route: &[&str],
    ) -> Result<Option<T>> {
        let sent = self.uncached(cx, route).await?.send(cx).await;
        self.unless_gone(cx, route, sent).await?.map(|reply| reply.json_without_nulls()).transpose()
    }
}

/// The error for a name that the service lacks, with those that it has.
pub fn no_such(kind: &str, wanted: &str, mut known: Vec<String>) -> Error {
    const LISTED: usize = 50;
    known.sort();
    let more = known.len().saturating_sub(LISTED);
    known.truncate(LISTED);
    let error = Error::new(format!("There is no {kind} {wanted}"));
    match (known.join(", "), more) {
        (names, _) if names.is_empty() => error.hint("None was found at all."),
        (names, 0) => error.hint(format!("These exist: {names}.")),
        (names, more) => error.hint(format!("These exist: {names}, and {more} more.")),
    }
}
