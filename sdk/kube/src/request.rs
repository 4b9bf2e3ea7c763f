//! One request, with its retries.

use std::error::Error as _;
use std::io;
use std::time::{Duration, Instant};

use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT, WARNING};
use http::{HeaderMap, Method};
use http_body_util::{BodyExt, Limited};
use interlock::{Backoff, Cx, Error, Result, ResultExt, bail};
use kube_client::client::{AuthError, Body};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use crate::cluster::{Cluster, Session};
use crate::failure::{NoReply, Status, explain};

const AGENT: &str = concat!("interlock/", env!("CARGO_PKG_VERSION"));
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const MAX_REPLY_BYTES: usize = 128 << 20;
/// A little over the server's own limit on a request.
const ATTEMPT: Duration = Duration::from_secs(70);
const USUAL_PATIENCE: Duration = Duration::from_secs(120);
const PAUSES: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));

/// A request being put together. It must be safe to send twice: see
/// [`send_noting_doubt`](Self::send_noting_doubt).
#[must_use]
pub struct Request<'a> {
    cluster: &'a Cluster,
    method: Method,
    /// `None` if a segment would change the route's meaning.
    target: Option<String>,
    body: Option<(&'static str, Vec<u8>)>,
    patience: Duration,
    is_confidential: bool,
    is_dry_run: bool,
    is_stream: bool,
}

/// A 2xx reply.
pub struct Reply {
    body: Vec<u8>,
    warnings: Vec<String>,
}

impl Reply {
    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as a `T`. An error does not quote it.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Error::new(format!(
                "The reply is not what an API server sends (at byte {})",
                error.column()
            ))
            .hint("Check that the address is that of a Kubernetes API server.")
        })
    }

    /// What the server wants the user to know, such as a deprecation.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl<'a> Request<'a> {
    pub(crate) fn new(cluster: &'a Cluster, method: Method, route: &[&str]) -> Self {
        let segment = |text: &&str| {
            (!matches!(*text, "" | "." | ".."))
                .then(|| format!("/{}", utf8_percent_encode(text, ESCAPED)))
        };
        let target = route.iter().map(segment).collect();
        let patience = USUAL_PATIENCE;
        Self {
            cluster,
            method,
            target,
            body: None,
            patience,
            is_confidential: false,
            is_dry_run: false,
            is_stream: false,
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        if let Some(target) = &mut self.target {
            target.push(if target.contains('?') { '&' } else { '?' });
            target.extend(utf8_percent_encode(name, ESCAPED).chain(["="]));
            target.extend(utf8_percent_encode(value, ESCAPED));
        }
        self
    }

    /// Sets the body.
    pub fn body(self, content_type: &'static str, body: &serde_json::Value) -> Self {
        Self { body: Some((content_type, body.to_string().into_bytes())), ..self }
    }

    /// Asks the server to check the write and not to store it. A webhook that is down is not
    /// waited for.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self.query("dryRun", "All") }
    }

    /// Ends the reply of a stream at the first line end that nothing follows yet.
    pub(crate) fn first_lines(self) -> Self {
        Self { is_stream: true, ..self }
    }

    /// Keeps the values that the server quotes out of errors.
    pub fn confidential(self, is_confidential: bool) -> Self {
        Self { is_confidential, ..self }
    }

    /// How long failures that may pass are retried, within the call's deadline. The default is
    /// two minutes.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Sends the request. For an outcome other than 2xx see [`Status`] and [`NoReply`].
    ///
    /// Ctrl-C ends a read at once. A write that is on its way is awaited, so that its result is
    /// not lost.
    pub async fn send(self, cx: &Cx) -> Result<Reply> {
        self.send_noting_doubt(cx, &mut false).await
    }

    /// The same, and sets `doubt` once an attempt has failed that the server may have carried out.
    pub async fn send_noting_doubt(self, cx: &Cx, doubt: &mut bool) -> Result<Reply> {
        let mut retrier = cx.retrier(self.patience).paced(PAUSES);
        let mut may_renew = true;
        loop {
            let session = self.cluster.session(cx).await?;
            let (failure, at_least): (Error, _) = match self.attempt(&session, cx).await? {
                Ok((200..300, headers, body)) => {
                    return Ok(Reply { body, warnings: warnings(&headers) });
                }
                Ok((401, ..)) if session.is_renewable && std::mem::take(&mut may_renew) => {
                    self.cluster.retire(&session);
                    continue;
                }
                Ok((code, headers, body)) => {
                    let status = Status::parse(code, &body, self.is_confidential);
                    *doubt |= code >= 500 && !status.is_webhook_down();
                    if !status.may_pass() || (self.is_dry_run && status.is_webhook_down()) {
                        return Err(refusal(status, &session));
                    }
                    may_renew = true;
                    (status.into(), retry_after(&headers))
                }
                Err(no_reply) => {
                    *doubt |= no_reply.may_have_arrived;
                    if !self.cluster.contact.may_come_back() {
                        return Err(no_reply.into());
                    }
                    (no_reply.into(), Duration::ZERO)
                }
            };
            let pause = retrier.schedule(&failure, at_least)?;
            retrier.pause(pause, failure).await?;
        }
    }

    /// The outer error is one that trying again cannot cure.
    async fn attempt(
        &self,
        session: &Session,
        cx: &Cx,
    ) -> Result<std::result::Result<(u16, HeaderMap, Vec<u8>), NoReply>> {
        cx.check()?;
        let Some(target) = &self.target else {
            bail!("A Kubernetes name cannot be empty, `.` or `..`")
        };
        let mut request = http::Request::builder().method(&self.method).uri(target);
        request = request.header(ACCEPT, "application/json").header(USER_AGENT, AGENT);
        let request = match &self.body {
            Some((kind, body)) => {
                request.header(CONTENT_TYPE, *kind).body(Body::from(body.clone()))
            }
            None => request.body(Body::empty()),
        };
        let request = request.context("Cannot make a request of this name")?;
        let exchange = tokio::time::timeout(ATTEMPT, async {
            let (head, body) = session.client.send(request).await?.into_parts();
            let mut frames = Limited::new(body, MAX_REPLY_BYTES);
            let mut body = Vec::new();
            while let Some(frame) = frames.frame().await {
                let frame = frame.map_err(kube_client::Error::Service)?;
                body.extend_from_slice(&frame.into_data().unwrap_or_default());
                if self.is_stream && head.status.is_success() && body.ends_with(b"\n") {
                    break;
                }
            }
            Ok((head.status.as_u16(), head.headers, body))
        });
        let (began, is_write) = (Instant::now(), self.method != Method::GET && !self.is_dry_run);
        let outcome = if is_write {
            let _finishing = cx.uninterrupted(ATTEMPT);
            let outcome = exchange.await;
            cx.wrote();
            outcome
        } else {
            cx.interruptible(exchange).await?
        };
        let status =
            outcome.as_ref().ok().and_then(|reply| reply.as_ref().ok()).map(|reply| reply.0);
        tracing::debug!(method = %self.method, target, status, took = ?began.elapsed(), "Kubernetes request");
        let server = &session.server;
        match outcome {
            Ok(Ok(reply)) => {
                self.cluster.contact.answered();
                Ok(Ok(reply))
            }
            Ok(Err(error)) => no_reply(error, server).map(Err),
            Err(_) => {
                let message = format!("The API server {server} did not answer in time");
                Ok(Err(NoReply { message, may_have_arrived: true }))
            }
        }
    }
}

fn no_reply(error: kube_client::Error, server: &str) -> Result<NoReply> {
    let causes = || std::iter::successors(error.source(), |&cause| cause.source());
    if matches!(error, kube_client::Error::Auth(_)) || causes().any(|cause| cause.is::<AuthError>())
    {
        return Err(explain(error));
    }
    let root = causes().last().map_or_else(|| error.to_string(), ToString::to_string);
    // rustls reports through nested I/O errors, which hide their source.
    let is_tls = causes().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|outer| {
        let inner = outer.get_ref().and_then(|inner| inner.downcast_ref::<io::Error>());
        inner.unwrap_or(outer).kind() == io::ErrorKind::InvalidData
    });
    if is_tls {
        return Err(Error::new(format!("TLS with the API server {server} failed: {root}")).hint(
            "Check the cluster's CA, the server's name and the client certificate, in the kubeconfig \
             or in `cluster_ca_certificate`, `host` and `client_certificate`.",
        ));
    }
    let never_sent = causes().any(|cause| cause.to_string().ends_with("(Connect)"));
    let message = format!("No answer from the API server {server}: {root}");
    Ok(NoReply { message, may_have_arrived: !never_sent })
}

fn refusal(status: Status, session: &Session) -> Error {
    match status.code {
        401 => Error::from(status).hint(format!(
            "{} rejected the provider's credentials. Renew them, or check the kubeconfig's context.",
            session.server
        )),
        _ => status.into(),
    }
}

fn retry_after(headers: &HeaderMap) -> Duration {
    let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(0))
}

/// Each is written `299 - "text"`.
fn warnings(headers: &HeaderMap) -> Vec<String> {
    let text = |value: &http::HeaderValue| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let quoted = value.strip_prefix("299 ")?.split_once(' ')?.1;
        serde_json::Deserializer::from_str(quoted).into_iter().next()?.ok()
    };
    headers.get_all(WARNING).iter().filter_map(text).collect()
}
