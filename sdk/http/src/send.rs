//! A request's way out and back: retries, then admission, credentials, the log and the wire.

use std::sync::Arc;
use std::time::Duration;

use http::header::HeaderMap;
use interlock::{Cx, Result};
use tokio::time::Instant;

use crate::auth::Auth;
use crate::reply::Parts;
use crate::transport::{NoReply, Outgoing, Reading, Received};
use crate::{Credentials, Failure, Reply, Request, Verdict, diagnose};

/// A throttled request is retried this many times longer than a failed one, since waiting helps.
const THROTTLED_RETRY_FACTOR: u32 = 5;
/// The only headers whose values are logged.
const HARMLESS_HEADERS: [&str; 5] =
    ["content-length", "content-type", "date", "retry-after", "user-agent"];

impl Request<'_> {
    pub(crate) async fn retrying(&self, cx: &Cx) -> Result<Reply> {
        let shared = &self.client.shared;
        let mut faults = cx.retrier(self.retry_limit);
        let mut throttled = cx.retrier(self.retry_limit.saturating_mul(THROTTLED_RETRY_FACTOR));
        let mut replayed = false;
        loop {
            let (outcome, credentials) = self.attempt(cx).await?;
            let (verdict, mut failure, asked_pause) = match outcome {
                Ok(reply) if self.accepts(&reply) => return Ok(reply),
                Ok(reply) => {
                    let mut verdict = self.judge(&reply);
                    if verdict == Verdict::Renew {
                        if let Auth::Session(session) = &self.client.auth
                            && let Some(rejected) = credentials
                            && !replayed
                        {
                            replayed = true;
                            session.reject(&rejected);
                            continue;
                        }
                        verdict = Verdict::Fail;
                    }
                    (verdict, diagnose::reply(self, &reply, verdict), reply.retry_after())
                }
                Err(no_reply) => {
                    let (verdict, failure) = diagnose::no_reply(self, no_reply);
                    let verdict =
                        if shared.contact.may_come_back() { verdict } else { Verdict::Fail };
                    (verdict, failure, None)
                }
            };
            if let Some(note) = &self.note {
                failure = failure.hint(note);
            }
            let (retrier, named_pause) = match verdict {
                Verdict::Retry => (&mut faults, None),
                Verdict::Uncertain(pause) if self.idempotent => (&mut faults, pause),
                Verdict::SlowDown(pause) => (&mut throttled, pause),
                Verdict::Fail | Verdict::Renew | Verdict::Uncertain(_) => return Err(failure),
            };
            let pause = retrier
                .schedule(&failure, named_pause.or(asked_pause).unwrap_or(Duration::ZERO))?;
            if matches!(verdict, Verdict::SlowDown(_)) {
                shared.throttle.slow_down(pause);
            }
            retrier.pause(pause, failure).await?;
            // Time has passed, in which the credentials may really have expired.
            replayed = false;
        }
    }

    fn accepts(&self, reply: &Reply) -> bool {
        let status = reply.0.status;
        status.is_success()
            || (self.reading == Reading::Redirect && status.is_redirection())
            || (self.reading == Reading::Upgrade && status.is_informational())
    }

    fn judge(&self, reply: &Reply) -> Verdict {
        let mut rules = self.rule.iter().chain(&self.client.shared.config.rule);
        rules.find_map(|rule| rule(reply)).unwrap_or_else(|| Verdict::usual(reply))
    }

    /// Credentials are taken last, so that they cannot expire while the request queues.
    async fn attempt(&self, cx: &Cx) -> Result<(Result<Reply, NoReply>, Option<Arc<Credentials>>)> {
        let shared = &self.client.shared;
        let is_sign_in = matches!(self.client.auth, Auth::SigningIn);
        let _place = if is_sign_in { None } else { Some(shared.throttle.admit(cx).await?) };
        let credentials = match &self.client.auth {
            Auth::None | Auth::SigningIn => None,
            Auth::Fixed(credentials) => Some(Arc::clone(credentials)),
            Auth::Session(session) => {
                Some(session.credentials(self.client, cx).await.map_err(Failure::detach)?)
            }
        };
        let exchange = self.exchange(credentials.as_deref());
        if !self.is_write() {
            return Ok((cx.interruptible(exchange).await?, credentials));
        }
        cx.check()?;
        let _must_finish = cx.uninterrupted(self.timeout);
        let outcome = exchange.await;
        if !is_sign_in {
            cx.wrote();
            shared.reads.forget(|(url, ..)| is_either_a_prefix(url.path(), self.url.path()));
        }
        Ok((outcome, credentials))
    }

    async fn exchange(&self, credentials: Option<&Credentials>) -> Result<Reply, NoReply> {
        let shared = &self.client.shared;
        let mut headers = shared.config.headers.clone();
        headers.extend(self.headers.clone());
        if let Some(credentials) = credentials {
            headers.extend(credentials.headers.clone());
        }

        let route = self.route();
        let started = Instant::now();
        let shown = |text: &[u8]| {
            if self.confidential { None } else { Some(String::from_utf8_lossy(text).into_owned()) }
        };
        tracing::trace!(
            route,
            query = self.url.query().and_then(|query| shown(query.as_bytes())),
            headers = describe(&headers),
            body = self.body.as_deref().and_then(shown),
            "Request"
        );
        let request = Outgoing {
            method: self.method.clone(),
            url: self.url.clone(),
            headers,
            body: self.body.clone().unwrap_or_default(),
            reading: self.reading,
            max_reply_bytes: shared.config.max_reply_bytes,
        };
        let own_transport = credentials.and_then(|credentials| credentials.transport.as_ref());
        let exchange = own_transport.unwrap_or(&shared.transport).exchange(request);
        let received = tokio::time::timeout(self.timeout, exchange).await;
        let Received { status, headers, body, upgraded } =
            received.map_err(|_| NoReply::TimedOut(self.timeout))??;
        shared.contact.answered();
        tracing::debug!(route, status = status.as_u16(), took = ?started.elapsed(), headers = describe(&headers), "Reply");
        Ok(Reply(Arc::new(Parts {
            route,
            status,
            headers,
            body,
            confidential: self.confidential,
            received: Instant::now(),
            upgraded: upgraded.into(),
        })))
    }
}

/// Whether one path is the other or lies below it.
fn is_either_a_prefix(a: &str, b: &str) -> bool {
    a.split('/').zip(b.split('/')).all(|(a, b)| a == b)
}

fn describe(headers: &HeaderMap) -> String {
    let describe =
        |(name, value): (&http::header::HeaderName, &http::header::HeaderValue)| match value
            .to_str()
        {
            Ok(text) if HARMLESS_HEADERS.contains(&name.as_str()) => format!("{name}: {text}"),
            _ => format!("{name}: ***"),
        };
    headers.iter().map(describe).collect::<Vec<_>>().join(", ")
}
