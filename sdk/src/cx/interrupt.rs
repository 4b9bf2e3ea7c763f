//! Deadlines and Ctrl-C.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Cx;
use crate::{Result, duration};

/// Why a wait ended early. Find it with [`Error::find`](crate::Error::find).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// The user pressed Ctrl-C, or the CLI went away.
    Stopped,
    /// This much time ran out.
    TimedOut(Duration),
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped => f.write_str("Interrupted before it finished"),
            Self::TimedOut(limit) => write!(f, "Timed out after {}", duration::format(*limit)),
        }
    }
}

impl std::error::Error for Interruption {}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Deadline {
    at: Instant,
    limit: Duration,
}

impl Deadline {
    /// A limit beyond the clock's range is no limit.
    fn after(limit: Duration) -> Option<Self> {
        Some(Self { at: Instant::now().checked_add(limit)?, limit })
    }
}

impl Cx {
    /// This context with a deadline at most `limit` from now.
    #[must_use]
    pub fn with_timeout(&self, limit: Duration) -> Self {
        let deadline = self.deadline.into_iter().chain(Deadline::after(limit)).min();
        Self { deadline, ..self.clone() }
    }

    /// A context for a write or a clean-up that must finish. It ignores Ctrl-C and the call's
    /// deadline, has `limit` of its own, and keeps the SDK from abandoning the call while it lives.
    #[must_use]
    pub fn uninterrupted(&self, limit: Duration) -> Self {
        Self {
            call: Arc::clone(&self.call),
            stop: CancellationToken::new(),
            deadline: Deadline::after(limit),
            _shield: Some([&self.call.shield, &self.call.process.shield].map(Arc::clone)),
        }
    }

    /// The time until the deadline, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.at.saturating_duration_since(Instant::now()))
    }

    /// Fails if the call was interrupted or its time is up.
    pub fn check(&self) -> Result<()> {
        match self.deadline {
            _ if self.stop.is_cancelled() => Err(Interruption::Stopped.into()),
            Some(deadline) if deadline.at <= Instant::now() => {
                Err(Interruption::TimedOut(deadline.limit).into())
            }
            _ => Ok(()),
        }
    }

    /// Awaits `work`, but drops it and fails at Ctrl-C or the deadline.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.check()?;
        tokio::select! {
            biased;
            output = work => Ok(output),
            interruption = self.interrupted() => Err(interruption.into()),
        }
    }

    /// Pauses, unless interrupted.
    pub async fn sleep(&self, pause: Duration) -> Result<()> {
        self.interruptible(sleep(pause)).await
    }

    pub(super) async fn interrupted(&self) -> Interruption {
        self.stop.run_until_cancelled(self.timed_out()).await.unwrap_or(Interruption::Stopped)
    }

    pub(super) async fn timed_out(&self) -> Interruption {
        let Some(deadline) = self.deadline else { return std::future::pending().await };
        sleep_until(deadline.at).await;
        Interruption::TimedOut(deadline.limit)
    }
}
