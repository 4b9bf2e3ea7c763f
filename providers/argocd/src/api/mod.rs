//! The routes of Argo CD's REST API that the provider uses.

mod applications;
mod leftovers;
mod projects;
mod registries;
mod sets;
mod tokens;

use std::collections::HashSet;
use std::time::Duration;

use interlock::{Cx, Effect, Error, Guarded, Result, Secret, bail};
use interlock_http::{Client, Failure, Reply, Request, Verdict};
use serde::Deserialize;
use serde_json::Value;

use crate::backend::Kind;

pub use projects::project_name;
pub use registries::{is_cluster_failure, is_unknown_host};
pub use tokens::{Entry, Holder, Keeper, Minted, Missing, Unrevoked};

/// How long one reply may serve the reads of a run. Writes through this process end that at once.
const SHARED_FOR: Duration = Duration::from_secs(30);
/// How long a contended change is tried again.
const RETRY_LIMIT: Duration = Duration::from_secs(60);

/// How the server words the bad input that it reports with the code `UNKNOWN`.
const REFUSALS: [&str; 10] = [
    "error validating ApplicationSets",
    "duplicate source name",
    "' is not permitted",
    "error validating project",
    "cannot parse schedule",
    "cannot parse duration",
    "can only be allow or deny",
    "already has token with id",
    "does not have apiKey capability",
    "resource name may not be empty",
];
/// How a replica whose clock is behind refuses a new session.
const TOO_EARLY: [&str; 2] = ["not valid yet", "used before issued"];

/// The gRPC codes that the API puts in its errors.
mod code {
    pub const UNKNOWN: i64 = 2;
    pub const INVALID_ARGUMENT: i64 = 3;
    pub const PERMISSION_DENIED: i64 = 7;
    pub const ABORTED: i64 = 10;
    pub const UNAUTHENTICATED: i64 = 16;
}

pub struct Api {
    http: Client,
    listings: applications::Listings,
    /// The roles for which this process has begun to mint a token.
    minted_for: Guarded<HashSet<String>>,
}

/// How new a reply must be.
#[derive(Clone, Copy)]
enum Freshness {
    /// One that another call of this run got a moment ago will do.
    Shared,
    /// It must be asked for now. Later reads may share it.
    Current,
}

impl Freshness {
    fn apply(self, request: Request<'_>) -> Request<'_> {
        match self {
            Self::Shared => request.shared(SHARED_FOR),
            Self::Current => request.shared(SHARED_FOR).fresh(),
        }
    }
}

#[derive(Deserialize)]
pub struct Issued {
    pub token: Secret,
}

fn code(reply: &Reply) -> Option<i64> {
    reply.member("code").as_i64()
}

/// The server's own words in `error`, or nothing.
pub fn message(error: &Error) -> String {
    let message = Failure::reply(error).map(|reply| reply.member("message"));
    message.as_ref().and_then(|message| message.as_str()).unwrap_or_default().to_owned()
}

/// The custom resource in `reply`.
fn document(reply: &Reply) -> Result<Value> {
    let object: Value = reply.json()?;
    if !object["metadata"]["name"].is_string() {
        bail!("The server's reply is not a project, an application or a set; check `server_addr`");
    }
    Ok(object)
}

/// The outcome of a create. The server accepts one whose object exists and is equal, which the
/// stamp rules out.
fn created(sent: Result<Reply>) -> Result<Value> {
    let reply = sent.map_err(conflict_if_taken)?;
    document(&reply).map_err(|error| error.with_effect(Effect::InDoubt))
}

fn conflict_if_taken(error: Error) -> Error {
    if message(&error).contains("spec is different") {
        error.with_effect(Effect::Conflict)
    } else {
        error
    }
}

/// The items of a list. Anything else must not pass for an empty one.
fn listed(reply: &Reply) -> Result<Vec<Value>> {
    let mut list: Value = reply.json()?;
    match list.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        Some(Value::Null) => Ok(Vec::new()),
        None if list["metadata"].is_object() => Ok(Vec::new()),
        _ => bail!("The server's reply is not a list; check `server_addr`"),
    }
}

/// The server takes only metadata and spec from an update, and a status can be large.
fn without_status(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|name, _| name != "status" && name != "operation");
    }
    object
}

pub fn verdict(reply: &Reply) -> Option<Verdict> {
    let message = reply.member("message");
    let says = |phrases: &[&str]| {
        phrases.iter().any(|phrase| message.as_str().is_some_and(|text| text.contains(phrase)))
    };
    match (reply.status(), code(reply)?) {
        // Another writer came first, and nothing was written.
        (409, code::ABORTED) => Some(Verdict::Retry),
        // Otherwise this is a failure to reach Kubernetes, which may come after the write.
        (500, code::UNKNOWN) if says(&REFUSALS) => Some(Verdict::Fail),
        // Another sign-in would only give a session that is newer still.
        (401, code::UNAUTHENTICATED) if says(&TOO_EARLY) => Some(Verdict::Retry),
        // A server with anonymous access takes a revoked session for nobody's.
        (403, code::PERMISSION_DENIED) if !says(&[", sub: "]) => Some(Verdict::Renew),
        _ => None,
    }
}

/// The server decodes a path before it routes it, so even an escaped `/` would change the route.
pub fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.contains('/') || name == "." || name == ".." {
        bail!("{name:?} cannot be a name in Argo CD");
    }
    Ok(())
}

impl Api {
    pub async fn objects(&self, cx: &Cx, kind: Kind, namespace: &str) -> Result<Vec<Value>> {
        let get = |collection| self.http.get(&["api", "v1", collection]).confidential();
        let request = match kind {
            Kind::Project => get("projects"),
            Kind::Application => get("applications").query("appNamespace", namespace),
            Kind::ApplicationSet => get("applicationsets").query("appsetNamespace", namespace),
        };
        listed(&request.send(cx).await?)
    }

    pub fn new(http: Client) -> Self {
        Self { http, listings: Default::default(), minted_for: Guarded::default() }
    }

    /// `None` if the server says that it lacks the object called `name`.
    async fn find(&self, cx: &Cx, request: Request<'_>, name: &str) -> Result<Option<Reply>> {
        self.http.unless_gone(request.send(cx).await, |reply| reply.grpc_lacks(&[name]))
    }

    /// Succeeds too if the server says that it lacks one of `names`: the object's or its holder's.
    async fn delete(&self, cx: &Cx, request: Request<'_>, names: &[&str]) -> Result<()> {
        // The server wants a content type even without a body.
        let sent = request.header("Content-Type", "application/json").idempotent().send(cx).await;
        self.http.deleted(sent, |reply| reply.grpc_lacks(names))
    }

    /// For a question that the apply asks again: `None` if the server cannot answer it yet. A
    /// refused password stays an error, since a second try brings the account nearer to a lock.
    pub fn if_answered<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !self.http.sign_in_was_refused() => {
                tracing::info!("The server cannot be asked before the apply: {error}");
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// The major and minor version, unless it is unreadable.
    pub async fn version(&self, cx: &Cx) -> Result<Option<(u32, u32)>> {
        let version = self
            .http
            .get(&["api", "version"])
            .shared(Duration::MAX)
            .send(cx)
            .await?
            .member("Version");
        let mut numbers = version.as_str().unwrap_or_default().trim_start_matches('v').split('.');
        let mut next = || numbers.next()?.parse().ok();
        Ok(next().zip(next()))
    }

    /// Argo CD's own namespace. It is empty before 2.5, when no other could hold an application.
    pub async fn home(&self, cx: &Cx) -> Result<String> {
        let settings = self.http.get(&["api", "v1", "settings"]).shared(Duration::MAX).send(cx);
        let namespace = settings.await?.member("controllerNamespace");
        Ok(namespace.as_str().unwrap_or_default().to_owned())
    }

    /// The account that the provider's credential belongs to.
    pub async fn own_account(&self, cx: &Cx) -> Result<String> {
        let reply = self
            .http
            .get(&["api", "v1", "session", "userinfo"])
            .shared(SHARED_FOR)
            .send(cx)
            .await?;
        match reply.member("username").as_str() {
            Some(name) => Ok(name.to_owned()),
            None => Err(Error::new("The server does not know the provider's credential")
                .hint("The token may have expired or been revoked.")),
        }
    }
}
