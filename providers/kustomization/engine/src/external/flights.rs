//! Slow work done once per key, however many threads ask.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::process::TICK;
use crate::base::error::{Error, Result};
use crate::base::options::Stop;

/// Keeps successes. A failure goes only to those who were already waiting for it.
pub(crate) struct Flights<K, V>(Mutex<BTreeMap<K, Arc<Mutex<Outcome<V>>>>>);

enum Outcome<V> {
    Untried,
    Done(V),
    Failed { error: Error, at: Instant, patience: Duration },
}

impl<K, V> Default for Flights<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord + Clone, V: Clone> Flights<K, V> {
    pub(crate) fn get(&self, key: &K, stop: &Stop, work: impl FnOnce() -> Result<V>) -> Result<V> {
        self.get_within(key, Duration::MAX, stop, work)
    }

    /// For work with a time limit: a caller does not inherit the failure of a hastier one.
    pub(super) fn get_within(
        &self,
        key: &K,
        limit: Duration,
        stop: &Stop,
        work: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        let asked = Instant::now();
        let untried = || Arc::new(Mutex::new(Outcome::Untried));
        let slot = Arc::clone(self.0.lock().entry(key.clone()).or_insert_with(untried));
        let mut outcome = loop {
            stop.check()?;
            if let Some(outcome) = slot.try_lock_for(TICK) {
                break outcome;
            }
        };
        match &*outcome {
            Outcome::Done(value) => return Ok(value.clone()),
            Outcome::Failed { error, at, patience } if *at > asked && *patience >= limit => {
                return Err(error.clone());
            }
            _ => {}
        }
        let result = work();
        *outcome = match &result {
            Ok(value) => Outcome::Done(value.clone()),
            // The others may have another switch.
            Err(error) if error.is_stopped() => Outcome::Untried,
            Err(error) => {
                Outcome::Failed { error: error.clone(), at: Instant::now(), patience: limit }
            }
        };
        result
    }

    /// Makes later callers do the work again.
    pub(crate) fn forget(&self, key: &K) {
        self.0.lock().remove(key);
    }
}
