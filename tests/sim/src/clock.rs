//! A simulated service's idea of the time.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

/// A clock that follows the real one until it is moved or stopped. Clones are the same clock.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    offset: i64,
    stopped_at: Option<i64>,
}

impl Clock {
    /// Unix seconds.
    pub fn now(&self) -> i64 {
        self.millis().div_euclid(1000)
    }

    /// Runs `seconds` ahead of the real clock, or behind it if negative.
    pub fn set_offset(&self, seconds: i64) {
        *self.0.lock() = State { offset: seconds, stopped_at: None };
    }

    /// Jumps by `seconds`, whether it is running or stopped.
    pub fn advance(&self, seconds: i64) {
        self.0.lock().offset += seconds;
    }

    /// Stands still at the Unix second `at`, until [`Self::set_offset`].
    pub fn stop_at(&self, at: i64) {
        *self.0.lock() = State { offset: 0, stopped_at: Some(at * 1000) };
    }

    pub(crate) fn millis(&self) -> i64 {
        let state = self.0.lock();
        state.stopped_at.unwrap_or_else(|| Timestamp::now().as_millisecond()) + state.offset * 1000
    }
}

/// A Unix second in RFC 3339.
pub(crate) fn rfc3339(second: i64) -> String {
    Timestamp::from_second(second).map_or_else(|_| second.to_string(), |time| time.to_string())
}
