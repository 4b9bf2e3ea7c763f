//! The refusals that are worth another attempt.

use std::time::Duration;

use interlock::{Cx, Error, Result};
use interlock_http::{Failure, Reply, Verdict};

use crate::free_form::text;

/// How long a write is retried while TMC says that the cluster is busy.
pub const BUSY_LIMIT: Duration = Duration::from_secs(15 * 60);
/// How long the routes below a new namespace may answer 404.
const NEW_NAMESPACE_LIMIT: Duration = Duration::from_secs(20);

pub const MODIFIED: &str = "the object has been modified";
/// What TMC says while a cluster is not ready for a change.
const BUSY_MESSAGES: [&str; 3] =
    ["SystemChecksSucceeded condition is not True", "update cannot be initiated", MODIFIED];

// The gRPC codes in TMC's errors.
const ALREADY_EXISTS: i64 = 6;
const FAILED_PRECONDITION: i64 = 9;

pub fn says(reply: &Reply, words: &str) -> bool {
    ["message", "error"].iter().any(|member| text(&reply.member(member)).contains(words))
}

pub fn says_busy(reply: &Reply) -> bool {
    BUSY_MESSAGES.iter().any(|words| says(reply, words))
}

pub fn verdict(reply: &Reply) -> Option<Verdict> {
    says_busy(reply).then_some(Verdict::Retry)
}

pub fn is_busy(error: &Error) -> bool {
    Failure::reply(error).is_some_and(says_busy)
}

pub fn is_already_there(error: &Error) -> bool {
    Failure::reply(error).is_some_and(|reply| reply.member("code") == ALREADY_EXISTS)
}

pub fn is_failed_precondition(error: &Error) -> bool {
    Failure::reply(error).is_some_and(|reply| reply.member("code") == FAILED_PRECONDITION)
}

/// Repeats `attempt` with backoff, for up to `limit`, while its error `is_transient`.
pub async fn retry_if<T, F: Future<Output = Result<T>>>(
    cx: &Cx,
    limit: Duration,
    is_transient: fn(&Error) -> bool,
    attempt: impl Fn() -> F,
) -> Result<T> {
    let mut retrier = cx.retrier(limit);
    loop {
        match attempt().await {
            Err(error) if is_transient(&error) => retrier.after(error).await?,
            result => return result,
        }
    }
}

/// Retries a first write for a short time after a 404, since its namespace may be brand new.
pub async fn retry_in_new_namespace<T, F: Future<Output = Result<T>>>(
    cx: &Cx,
    attempt: impl Fn() -> F,
) -> Result<T> {
    retry_if(cx, NEW_NAMESPACE_LIMIT, Failure::is_not_found, attempt).await
}
