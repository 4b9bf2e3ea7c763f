//! Polling with backoff, and retrying transient failures.

pub use crate::contact::FirstContact;
pub use crate::cx::Interruption;
pub use crate::retry::Retrier;
use std::fmt::Display;
use std::time::Duration;

use tokio::time::Instant;

use crate::{Cx, Effect, Error, Result};

/// Pauses that double from a first length to a longest, each shortened by up to a quarter so
/// that parallel callers spread out.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    /// Pauses from `first` up to `longest`.
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { next: first, longest }
    }

    /// The next pause.
    pub fn pause(&mut self) -> Duration {
        let pause = self.next.min(self.longest);
        self.next = pause.saturating_mul(2);
        pause.mul_f64(1.0 - fastrand::f64() / 4.0)
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new(Duration::from_millis(250), Duration::from_secs(10))
    }
}

/// Paces a polling loop. Made by [`Cx::waiter`].
pub struct Waiter {
    cx: Cx,
    started: Instant,
    limit: Duration,
    backoff: Backoff,
    status: String,
}

impl Waiter {
    pub(crate) fn new(cx: &Cx, limit: Duration) -> Self {
        let started = Instant::now();
        let backoff = Backoff::default();
        Self { cx: cx.clone(), started, limit, backoff, status: String::new() }
    }

    /// Replaces the default pauses, which grow from 250 ms to 10 s.
    #[must_use]
    pub fn paced(self, backoff: Backoff) -> Self {
        Self { backoff, ..self }
    }

    /// Pauses before the next poll, and reports `status` when it changes. At the limit, the call's
    /// deadline or Ctrl-C it fails with an [`Interruption`] that quotes `status`.
    pub async fn again(&mut self, status: impl Display) -> Result<()> {
        let status = status.to_string();
        if status != self.status {
            tracing::info!(status, "Waiting");
            self.cx.show_progress(&format!("Waiting: {status}"));
            self.status = status;
        }
        let left = self.limit.saturating_sub(self.started.elapsed());
        let paused = if left.is_zero() {
            Err(Interruption::TimedOut(self.limit).into())
        } else {
            self.cx.sleep(self.backoff.pause().min(left)).await
        };
        paused.map_err(|error| self.with_last_status(error))
    }

    /// Runs `poll`, and retries it for as long as its errors are transient.
    pub async fn poll<T, F>(&mut self, poll: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        loop {
            match poll().await {
                Err(error) if error.effect() == Effect::Transient => self.again(error).await?,
                polled => return polled.map_err(|error| self.with_last_status(error)),
            }
        }
    }

    /// Adds the last status to the error of a poll, which the deadline can cut short too.
    pub fn with_last_status(&self, error: Error) -> Error {
        if self.status.is_empty() {
            error
        } else {
            error.hint(format!("Last status: {}", self.status))
        }
    }
}
