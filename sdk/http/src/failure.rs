//! Failed requests, and what to do about each.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use interlock::{Error, Result};

use crate::Reply;

/// What an error reply means for its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It was refused, and would be again. The usual verdict on a 3xx, a 4xx and a 501.
    Fail,
    /// Its credentials were rejected: they are renewed, and it is sent once more. The usual
    /// verdict on a 401.
    Renew,
    /// It was not carried out, and may be later: any request is sent again.
    Retry,
    /// Like `Retry`, but every request of the client pauses. The usual verdict on a 429.
    SlowDown(Option<Duration>),
    /// It may have been carried out: only a read or an idempotent write is sent again.
    /// The usual verdict on other 5xx replies.
    Uncertain(Option<Duration>),
}

pub(crate) type Rule = Arc<dyn Fn(&Reply) -> Option<Verdict> + Send + Sync>;

impl Verdict {
    pub(crate) fn usual(reply: &Reply) -> Self {
        match reply.status() {
            401 => Self::Renew,
            408 => Self::Retry,
            429 => Self::SlowDown(None),
            501 | 505 => Self::Fail,
            500.. => Self::Uncertain(None),
            _ => Self::Fail,
        }
    }
}

/// The cause inside the [`Error`] of a request that got an error reply, or none. For what the
/// request did, see [`Error::effect`].
#[derive(Clone)]
pub struct Failure {
    pub(crate) summary: String,
    pub(crate) reply: Option<Reply>,
}

impl Failure {
    /// The error reply behind `error`, if there was one.
    pub fn reply(error: &Error) -> Option<&Reply> {
        error.find::<Self>()?.reply.as_ref()
    }

    /// Hides the failure of a request made on the way to another, such as a sign-in. Otherwise its
    /// 404 would read as a missing object, and its timeout as a write that may have happened.
    pub fn detach(error: Error) -> Error {
        if error.find::<Self>().is_some() { error.opaque() } else { error }
    }

    /// Turns an error reply that `means_absent` recognises into `None`.
    pub fn absent_if<T>(
        result: Result<T>,
        means_absent: impl Fn(&Reply) -> bool,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if Self::reply(&error).is_some_and(means_absent) => Ok(None),
            other => other.map(Some),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

impl std::error::Error for Failure {}
