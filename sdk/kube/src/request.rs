//! One request to the API server. The HTTP client sends and retries it.

use std::time::Duration;

use interlock::{Cx, Effect, Error, Result};
use interlock_http::{Failure, Method, Upgraded, Verdict};
use serde::de::DeserializeOwned;

use crate::cluster::Cluster;
use crate::failure::{NoReply, Status};

pub(crate) const RETRY_LIMIT: Duration = Duration::from_secs(120);

/// A request being put together.
#[must_use]
pub struct Request<'a> {
    cluster: &'a Cluster,
    method: Method,
    route: Vec<String>,
    query: Vec<(String, String)>,
    body: Option<(&'static str, Vec<u8>)>,
    retry_limit: Duration,
    is_confidential: bool,
    is_idempotent: bool,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Plain,
    /// A write that stores nothing.
    Trial,
    Watch,
    WebSocket {
        protocol: &'static str,
    },
}

/// A 2xx reply.
pub struct Reply(interlock_http::Reply);

impl Reply {
    /// The body.
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    /// The body as a `T`. An error does not quote it.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        self.0.json().map_err(|error| {
            error.hint("Check that the address is that of a Kubernetes API server.")
        })
    }

    /// What the server wants the user to know, such as a deprecation.
    pub fn warnings(&self) -> Vec<String> {
        // Each is written `299 - "text"`.
        let text = |value: &[u8]| {
            let value = String::from_utf8_lossy(value);
            let quoted = value.strip_prefix("299 ")?.split_once(' ')?.1;
            serde_json::Deserializer::from_str(quoted).into_iter().next()?.ok()
        };
        self.0
            .headers()
            .get_all("warning")
            .iter()
            .filter_map(|value| text(value.as_bytes()))
            .collect()
    }
}

impl<'a> Request<'a> {
    pub(crate) fn new(cluster: &'a Cluster, method: Method, route: &[&str]) -> Self {
        Self {
            cluster,
            method,
            route: route.iter().map(|segment| (*segment).to_owned()).collect(),
            query: Vec::new(),
            body: None,
            retry_limit: RETRY_LIMIT,
            is_confidential: false,
            is_idempotent: false,
            purpose: Purpose::Plain,
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.query.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets the body.
    pub fn body(self, content_type: &'static str, body: &serde_json::Value) -> Self {
        Self { body: Some((content_type, body.to_string().into_bytes())), ..self }
    }

    /// Asks the server to check the write and not to store it. A webhook that is down is not
    /// waited for.
    pub fn dry_run(self) -> Self {
        Self { purpose: Purpose::Trial, ..self.query("dryRun", "All") }
    }

    /// Says that this write may safely be sent twice, so that it is retried like a read.
    pub fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }

    /// Ends the reply of a stream at the first line end that nothing follows yet.
    pub(crate) fn first_lines(self) -> Self {
        Self { purpose: Purpose::Watch, ..self }
    }

    /// Keeps the values that the server quotes out of errors.
    pub fn confidential(self, is_confidential: bool) -> Self {
        Self { is_confidential, ..self }
    }

    /// How long transient failures are retried, within the call's deadline. The default is two
    /// minutes.
    pub fn retry_limit(self, retry_limit: Duration) -> Self {
        Self { retry_limit, ..self }
    }

    /// Sends the request. For an outcome other than 2xx see [`Status`] and [`NoReply`].
    ///
    /// Ctrl-C ends a read at once. A write that is on its way is awaited, so that its result is
    /// not lost.
    pub async fn send(self, cx: &Cx) -> Result<Reply> {
        let client = self.cluster.client(cx).await?;
        let route: Vec<_> = self.route.iter().map(String::as_str).collect();
        let purpose = self.purpose;
        // Any object may hold a secret, so no body is logged.
        let mut request = client.request(self.method, &route).confidential();
        request = request.retry_limit(self.retry_limit).rule(move |reply| verdict(reply, purpose));
        for (name, value) in &self.query {
            request = request.query(name, value);
        }
        if let Some((content_type, body)) = self.body {
            request = request.body(content_type, body);
        }
        if self.is_idempotent {
            request = request.idempotent();
        }
        request = match purpose {
            Purpose::Plain => request,
            Purpose::Trial => request.read_only(),
            Purpose::Watch => request.first_lines(),
            Purpose::WebSocket { protocol } => request.websocket(protocol),
        };
        let sent = request.send(cx).await;
        sent.map(Reply).map_err(|error| classify(error, self.is_confidential))
    }

    /// Sends the request as the start of a WebSocket, and gives its connection.
    pub(crate) async fn websocket(self, protocol: &'static str, cx: &Cx) -> Result<Upgraded> {
        Self { purpose: Purpose::WebSocket { protocol }, ..self }.send(cx).await?.0.upgraded()
    }
}

fn verdict(reply: &interlock_http::Reply, purpose: Purpose) -> Option<Verdict> {
    let status = Status::parse(reply.status(), reply.bytes(), false);
    match purpose {
        // The caller has other pods to try.
        Purpose::WebSocket { .. } if status.code >= 500 => Some(Verdict::Fail),
        Purpose::Trial if status.is_webhook_down() => Some(Verdict::Fail),
        _ if status.is_webhook_down() => Some(Verdict::Retry),
        _ if status.is_manifests_fault() => Some(Verdict::Fail),
        _ => None,
    }
}

/// Puts a [`Status`] or a [`NoReply`] in place of the HTTP client's failure.
fn classify(error: Error, is_confidential: bool) -> Error {
    let effect = error.effect();
    let Some(reply) = Failure::reply(&error) else {
        if effect == Effect::Refused || error.find::<Failure>().is_none() {
            return error;
        }
        let message = format!("No answer from the API server: {}", error.summary());
        return Error::from(NoReply { message }).hint(error.detail()).with_effect(effect);
    };
    let status = Status::parse(reply.status(), reply.bytes(), is_confidential);
    let classified = match status.code {
        401 => Error::from(status).hint(
            "The API server rejected the provider's credentials. Renew them, or check the \
             kubeconfig's context.",
        ),
        // Something else answered, and the HTTP client knows more about that.
        _ if status.message.is_empty() => Error::from(status).hint(format!("{error:?}")),
        _ => status.into(),
    };
    classified.with_effect(effect)
}
