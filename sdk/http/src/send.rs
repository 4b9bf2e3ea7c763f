//! A request's way out and back: retries, then admission, credentials, the log and the wire.

use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Result};
use reqwest::header::HeaderMap;
use tokio::time::Instant;

use crate::auth::Auth;
use crate::reply::Parts;
use crate::{Credentials, Failure, Reply, Request, Verdict, diagnose};

/// Throttling says that waiting will help, so it is waited out this many times longer than a fault.
const THROTTLED_PATIENCE: u32 = 5;
/// The only headers whose values are logged.
const HARMLESS_HEADERS: [&str; 5] =
    ["content-length", "content-type", "date", "retry-after", "user-agent"];

/// Why an attempt has no reply.
pub(crate) enum NoReply {
    Transport(reqwest::Error),
    TooLarge,
}

impl Request<'_> {
    pub(crate) async fn retrying(&self, cx: &Cx) -> Result<Reply> {
        let shared = &self.client.shared;
        let mut faults = cx.retrier(shared.config.retry_limit);
        let mut throttled =
            cx.retrier(shared.config.retry_limit.saturating_mul(THROTTLED_PATIENCE));
        let mut replayed = false;
        loop {
            let (outcome, credentials) = self.attempt(cx).await?;
            let (verdict, failure, asked_pause) = match outcome {
                Ok(reply) if self.accepts(&reply) => return Ok(reply),
                Ok(reply) => {
                    if let (401, Auth::Session(session), Some(rejected)) =
                        (reply.status(), &self.client.auth, credentials)
                        && !std::mem::replace(&mut replayed, true)
                    {
                        session.reject(&rejected);
                        continue;
                    }
                    let verdict = self.judge(&reply);
                    (verdict, diagnose::reply(self, &reply, verdict), reply.retry_after())
                }
                Err(no_reply) => {
                    let (verdict, failure) = diagnose::no_reply(self, no_reply);
                    (
                        if shared.contact.may_come_back() { verdict } else { Verdict::Fail },
                        failure,
                        None,
                    )
                }
            };
            let failure = self.note.iter().fold(failure, Error::hint);
            let (retrier, named_pause) = match verdict {
                Verdict::Retry => (&mut faults, None),
                Verdict::Uncertain(pause) if self.idempotent => (&mut faults, pause),
                Verdict::SlowDown(pause) => (&mut throttled, pause),
                Verdict::Fail | Verdict::Uncertain(_) => return Err(failure),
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
        reply.0.status.is_success() || (self.takes_redirect && reply.0.status.is_redirection())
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
        let _must_finish = cx.uninterrupted(shared.config.timeout);
        let outcome = exchange.await;
        if !is_sign_in {
            cx.wrote();
            shared.reads.forget(|(url, ..)| on_one_line(url.path(), self.url.path()));
        }
        Ok((outcome, credentials))
    }

    async fn exchange(&self, credentials: Option<&Credentials>) -> Result<Reply, NoReply> {
        let shared = &self.client.shared;
        let mut headers = shared.config.headers.clone();
        headers.extend(self.headers.clone());
        headers
            .extend(credentials.map(|credentials| credentials.headers.clone()).unwrap_or_default());

        let (route, started) = (self.route(), Instant::now());
        let shown =
            |text: &[u8]| (!self.confidential).then(|| String::from_utf8_lossy(text).into_owned());
        tracing::trace!(
            route,
            query = self.url.query().and_then(|query| shown(query.as_bytes())),
            headers = describe(&headers),
            body = self.body.as_deref().and_then(shown),
            "Request"
        );
        let mut request = reqwest::Request::new(self.method.clone(), self.url.clone());
        *request.headers_mut() = headers;
        *request.body_mut() = self.body.clone().map(Into::into);
        *request.timeout_mut() = Some(shared.config.timeout);
        let mut response = shared.transport.execute(request).await.map_err(NoReply::Transport)?;
        shared.contact.answered();

        let limit = shared.config.max_reply_bytes;
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(NoReply::TooLarge);
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(NoReply::Transport)? {
            if body.len() + chunk.len() > limit {
                return Err(NoReply::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        tracing::debug!(route, status = status.as_u16(), took = ?started.elapsed(), headers = describe(&headers), "Reply");
        let (confidential, received) = (self.confidential, Instant::now());
        Ok(Reply(Arc::new(Parts { route, status, headers, body, confidential, received })))
    }
}

/// Whether one path is the other or lies below it.
fn on_one_line(a: &str, b: &str) -> bool {
    a.split('/').zip(b.split('/')).all(|(a, b)| a == b)
}

fn describe(headers: &HeaderMap) -> String {
    let describe =
        |(name, value): (&reqwest::header::HeaderName, &reqwest::header::HeaderValue)| {
            let harmless =
                value.to_str().ok().filter(|_| HARMLESS_HEADERS.contains(&name.as_str()));
            format!("{name}: {}", harmless.unwrap_or("***"))
        };
    headers.iter().map(describe).collect::<Vec<_>>().join(", ")
}
