//! The routes of the Citrix orchestration API that the provider uses.

mod jobs;
mod locations;
mod lookup;
mod members;
mod objects;
mod site;
mod types;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Flights, Result, random_uuid};
use interlock_http::{Client, Failure, Method, Reply, Request, Verdict};
use serde_json::Value;

use crate::connection::ON_PREMISES;

pub use jobs::{Job, JobFailed};
pub use locations::{LiveLocation, Locations};
pub use lookup::{Lookup, Query, Wanted};
pub use members::Collection;
pub use site::Routing;
pub use types::{Hypervisor, LiveObject, LivePool, Node, Pair};

/// How long a connection or a listing is shared. A miss refetches sooner.
const SHARED_FOR: Duration = Duration::from_secs(120);
/// The status of a cloud site that must be woken first.
const DORMANT: u16 = 530;

pub struct Api {
    http: Client,
    customer: String,
    routing: Routing,
    site: Flights<(), Arc<site::Site>>,
    version: Flights<(), Option<u64>>,
    /// The names in use, in lower case.
    names: Flights<Collection, Arc<HashSet<String>>>,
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

/// Adds the headers of every route but sign-in. The request's errors then quote the transaction
/// id, which Citrix support asks for.
fn traced<'a>(request: Request<'a>, customer: &str) -> Result<Request<'a>> {
    let id = random_uuid()?;
    let request = request.header("Citrix-CustomerId", customer);
    Ok(request.header("Citrix-TransactionId", &id).note(format!("Transaction id: {id}")))
}

impl Api {
    pub fn new(http: Client, customer: &str, routing: Routing) -> Self {
        Self {
            http,
            customer: customer.to_owned(),
            routing,
            site: Flights::default(),
            version: Flights::default(),
            names: Flights::default(),
            hypervisors: Flights::default(),
            listings: Flights::default(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.http
    }

    pub fn is_cloud(&self) -> bool {
        self.customer != ON_PREMISES
    }

    /// Whether the service has used `words` in refusing a request or in failing its job.
    pub fn service_says(error: &Error, words: &str) -> bool {
        if let Some(reply) = Failure::reply(error) {
            return String::from_utf8_lossy(reply.bytes()).contains(words);
        }
        error.find::<JobFailed>().is_some_and(|job| job.mentions(words))
    }

    fn traced(&self, method: Method, route: &[&str]) -> Result<Request<'_>> {
        traced(self.http.request(method, route), &self.customer)
    }

    /// A request to `route` within the site.
    async fn request(&self, cx: &Cx, method: Method, route: &[&str]) -> Result<Request<'_>> {
        let site = self.site(cx).await?;
        let whole_route: Vec<&str> =
            site.prefix.iter().map(String::as_str).chain(route.iter().copied()).collect();
        let request = self.traced(method, &whole_route)?.header("Citrix-InstanceId", &site.id);
        // A connection's requests hold its secret, and its replies the account's name.
        match route {
            ["hypervisors" | "hypervisorsAndResourcePools"] | ["hypervisors", _] => {
                Ok(request.confidential())
            }
            _ => Ok(request),
        }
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
