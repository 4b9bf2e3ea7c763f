//! The record of what a server was asked.

use std::collections::BTreeMap;
use std::ops::Deref;

use parking_lot::Mutex;

use super::{Request, pattern};

/// One request and its outcome. It dereferences to the request.
#[derive(Clone, Debug)]
pub struct Call {
    /// What arrived.
    pub request: Request,
    /// The status sent. There is none while in flight, or if a fault left it unanswered.
    pub status: Option<u16>,
    /// When it arrived, on a counter that every arrival and every end raises.
    pub began: u64,
    /// When the server was done with it, on the same counter.
    pub ended: Option<u64>,
}

impl Deref for Call {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

/// Every request since the start or the last [`Self::clear`], in order of arrival.
#[derive(Debug, Default)]
pub struct Journal(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    calls: BTreeMap<u64, Call>,
    connections: usize,
    tick: u64,
}

impl Journal {
    /// The calls on `route`.
    pub fn calls(&self, route: &str) -> Vec<Call> {
        self.0.lock().calls.values().filter(|call| pattern::matches(route, call)).cloned().collect()
    }

    /// How many calls were on `route`.
    pub fn count(&self, route: &str) -> usize {
        self.0.lock().calls.values().filter(|call| pattern::matches(route, call)).count()
    }

    /// The most calls on `route` that were in flight at once.
    pub fn peak(&self, route: &str) -> usize {
        let (mut ends, mut peak) = (Vec::new(), 0);
        for call in self.calls(route) {
            ends.retain(|end| *end > call.began);
            ends.push(call.ended.unwrap_or(u64::MAX));
            peak = peak.max(ends.len());
        }
        peak
    }

    /// How many TCP connections were accepted.
    pub fn connections(&self) -> usize {
        self.0.lock().connections
    }

    /// Forgets all calls and connections so far.
    pub fn clear(&self) {
        let mut state = self.0.lock();
        *state = State { tick: state.tick, ..State::default() };
    }

    pub(super) fn connected(&self) {
        self.0.lock().connections += 1;
    }

    pub(super) fn begin(&self, request: Request) -> u64 {
        let mut state = self.0.lock();
        state.tick += 1;
        let began = state.tick;
        state.calls.insert(began, Call { request, status: None, began, ended: None });
        began
    }

    pub(super) fn end(&self, began: u64, status: Option<u16>) {
        let mut state = self.0.lock();
        state.tick += 1;
        let ended = Some(state.tick);
        if let Some(call) = state.calls.get_mut(&began) {
            (call.status, call.ended) = (status, ended);
        }
    }
}
