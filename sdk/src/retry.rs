//! Retrying after a transient failure.

use std::time::Duration;

use tokio::time::Instant;

use crate::wait::Backoff;
use crate::{Cx, Error, Result, duration};

/// Paces a retry loop. Made by [`Cx::retrier`]; the caller decides which failures to bring to it.
pub struct Retrier {
    cx: Cx,
    /// The first failure, from which the limit runs.
    since: Option<Instant>,
    limit: Duration,
    backoff: Backoff,
    attempts: u32,
}

impl Retrier {
    pub(crate) fn new(cx: &Cx, limit: Duration) -> Self {
        let backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(10));
        Self { cx: cx.clone(), since: None, limit, backoff, attempts: 0 }
    }

    /// Replaces the default pauses, which grow from 100 ms to 10 s.
    #[must_use]
    pub fn paced(self, backoff: Backoff) -> Self {
        Self { backoff, ..self }
    }

    /// Pauses before the next attempt, or gives `failure` back if there is no time for one.
    pub async fn after(&mut self, failure: Error) -> Result<()> {
        let pause = self.schedule(&failure, Duration::ZERO)?;
        self.pause(pause, failure).await
    }

    /// The first half of [`after`](Self::after), for a service that names its own delay or a
    /// caller that shares the pause with others: how long to pause, and no less than `at_least`.
    pub fn schedule(&mut self, failure: &Error, at_least: Duration) -> Result<Duration> {
        self.attempts += 1;
        let spent = self.since.get_or_insert_with(Instant::now).elapsed();
        let left = self.limit.saturating_sub(spent);
        if left.is_zero() {
            let attempts = self.attempts;
            let spent = duration::format(spent);
            return Err(failure
                .clone()
                .hint(format!("Gave up after {attempts} attempts in {spent}.")));
        }
        if at_least > left {
            let delay = duration::format(at_least);
            return Err(failure
                .clone()
                .hint(format!("The service asks for a pause of {delay}; try again then.")));
        }
        Ok(self.backoff.pause().min(left).max(at_least))
    }

    /// The second half of [`after`](Self::after).
    pub async fn pause(&self, pause: Duration, failure: Error) -> Result<()> {
        tracing::debug!(attempt = self.attempts, ?pause, "Will try again: {failure}");
        self.cx.sleep(pause).await.map_err(|error| error.hint(format!("Last failure: {failure}")))
    }
}
