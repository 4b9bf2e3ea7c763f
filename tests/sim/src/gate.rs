//! Holds work at a chosen point, so that a test forces a race instead of sleeping for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Holds whatever reaches it. Dropping it opens it.
///
/// Held work goes on when it is let through, even if its client has given up meanwhile.
#[must_use = "a gate opens when it is dropped"]
pub struct Gate(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    held: Vec<oneshot::Sender<()>>,
    open: bool,
}

impl Gate {
    /// How many are held now.
    pub fn held(&self) -> usize {
        self.0.state.lock().held.len()
    }

    /// Blocks until at least `count` are held at once. Fails after two minutes.
    pub fn wait_for(&self, count: usize) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        let mut state = self.0.state.lock();
        while state.held.len() < count {
            let late = self.0.arrived.wait_until(&mut state, deadline).timed_out();
            ensure!(!late, "only {} of {count} reached the gate", state.held.len());
        }
        Ok(())
    }

    /// Lets all that are held go together, and holds later ones.
    pub fn release(&self) {
        self.0.state.lock().held.clear();
    }

    /// Lets later ones pass, while those that are held stay until [`Self::open`].
    pub fn let_others_pass(&self) {
        self.0.state.lock().open = true;
    }

    /// Lets all that are held go together, and holds no more.
    pub fn open(self) {}
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.let_others_pass();
        self.release();
    }
}

/// The gates at one point of a simulator, each with a key that says what it holds.
#[derive(Default)]
pub(crate) struct Gates(Mutex<Vec<(String, Arc<Shared>)>>);

impl Gates {
    pub fn add(&self, key: &str) -> Gate {
        let shared = Arc::<Shared>::default();
        self.0.lock().push((key.to_owned(), shared.clone()));
        Gate(shared)
    }

    /// Waits at each gate whose key `applies`.
    pub async fn pass(&self, applies: impl Fn(&str) -> bool) {
        for gate in self.matching(applies) {
            if let Some(released) = gate.arrive() {
                let _ = released.await;
            }
        }
    }

    /// Arrives at each gate whose key `applies`, for work that polls instead of waiting.
    pub fn enter(&self, applies: impl Fn(&str) -> bool) -> Vec<oneshot::Receiver<()>> {
        self.matching(applies).iter().filter_map(|gate| gate.arrive()).collect()
    }

    fn matching(&self, applies: impl Fn(&str) -> bool) -> Vec<Arc<Shared>> {
        self.0.lock().iter().filter(|(key, _)| applies(key)).map(|(_, gate)| gate.clone()).collect()
    }
}

impl Shared {
    /// Gives nothing if the gate is open. Otherwise, dropping the sender is the signal to go on.
    fn arrive(&self) -> Option<oneshot::Receiver<()>> {
        let mut state = self.state.lock();
        if state.open {
            return None;
        }
        let (hold, released) = oneshot::channel();
        state.held.push(hold);
        self.arrived.notify_all();
        Some(released)
    }
}
