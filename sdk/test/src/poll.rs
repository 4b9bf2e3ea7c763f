//! Waiting for a condition instead of for a guessed time.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// How long a command or a poll may take. It catches hangs, and says nothing about speed.
pub const DEADLINE: Duration = Duration::from_secs(180);

/// Calls `ready` until it gives true or fails, for at most [`DEADLINE`].
pub fn poll_until(what: &str, ready: impl FnMut() -> Result<bool>) -> Result<()> {
    poll_within(DEADLINE, what, ready)
}

pub(crate) fn poll_within(
    limit: Duration,
    what: &str,
    mut ready: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !ready()? {
        ensure!(start.elapsed() < limit, "gave up after {limit:?} of waiting for {what}");
        // Short, because benchmarks read wall time through this loop.
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
