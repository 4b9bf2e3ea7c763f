//! Group commit: callers queue requests under a key, and one of them serves all.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Access, Held, KeyedLocks, Mutex};

/// Queues of requests `Q` with answers `A`, one queue per key.
///
/// A request is served at most once, and never after its ticket was withdrawn or dropped.
pub struct BatchQueue<K, Q, A> {
    turns: KeyedLocks<K>,
    queues: Mutex<Queues<K, Q, A>>,
}

struct Queues<K, Q, A> {
    waiting: BTreeMap<K, BTreeMap<u64, (Q, Slot<A>)>>,
    next_ticket: u64,
}

type Slot<A> = Arc<Mutex<Option<A>>>;

impl<K, Q, A> Default for BatchQueue<K, Q, A> {
    fn default() -> Self {
        let queues = Queues { waiting: BTreeMap::new(), next_ticket: 0 };
        Self { turns: KeyedLocks::default(), queues: Mutex::new(queues) }
    }
}

impl<K: Ord + Clone, Q, A> BatchQueue<K, Q, A> {
    /// Queues `request`.
    pub fn enqueue(&self, key: K, request: Q) -> Ticket<'_, K, Q, A> {
        let slot = Arc::new(Mutex::new(None));
        let mut queues = self.queues.lock();
        let number = queues.next_ticket;
        queues.next_ticket += 1;
        queues.waiting.entry(key.clone()).or_default().insert(number, (request, Arc::clone(&slot)));
        Ticket { queue: self, key, number, slot }
    }

    /// How many requests are queued under `key`.
    pub fn queued(&self, key: &K) -> usize {
        self.queues.lock().waiting.get(key).map_or(0, BTreeMap::len)
    }

    /// Whether no request is queued and no batch is running.
    pub fn is_idle(&self) -> bool {
        let none_waiting = self.queues.lock().waiting.is_empty();
        none_waiting && self.turns.keys_in_use() == 0
    }
}

/// A queued request. Dropping it withdraws the request unless a batch has taken it.
pub struct Ticket<'a, K: Ord + Clone, Q, A> {
    queue: &'a BatchQueue<K, Q, A>,
    key: K,
    number: u64,
    slot: Slot<A>,
}

/// What a caller finds when its turn comes.
pub enum Turn<'a, K: Ord, Q, A> {
    /// An earlier leader served the request.
    Served(A),
    /// An earlier leader took the request and gave no answer, or it was withdrawn.
    Lost,
    /// The request is still queued, and this caller leads the next batch.
    Lead(Leader<'a, K, Q, A>),
}

impl<'a, K: Ord + Clone, Q, A> Ticket<'a, K, Q, A> {
    /// Waits until no batch of this key is running. It may be cancelled and called again.
    pub async fn turn(&self) -> Turn<'a, K, Q, A> {
        if let Some(answer) = self.answer() {
            return Turn::Served(answer);
        }
        let turn = self.queue.turns.lock(self.key.clone(), Access::Exclusive).await;
        if let Some(answer) = self.answer() {
            return Turn::Served(answer);
        }
        let queues = self.queue.queues.lock();
        let queued = queues.waiting.get(&self.key).is_some_and(|q| q.contains_key(&self.number));
        drop(queues);
        if queued {
            Turn::Lead(Leader { queue: self.queue, key: self.key.clone(), turn })
        } else {
            Turn::Lost
        }
    }

    /// The answer, once a batch has given it.
    pub fn answer(&self) -> Option<A> {
        self.slot.lock().take()
    }

    /// Takes the request back. False means that a batch has it, so its answer must be awaited.
    pub fn withdraw(&self) -> bool {
        let mut queues = self.queue.queues.lock();
        let Some(queue) = queues.waiting.get_mut(&self.key) else { return false };
        let withdrawn = queue.remove(&self.number).is_some();
        if queue.is_empty() {
            queues.waiting.remove(&self.key);
        }
        withdrawn
    }
}

impl<K: Ord + Clone, Q, A> Drop for Ticket<'_, K, Q, A> {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// The right to run the next batch. Dropping it passes that right on.
pub struct Leader<'a, K: Ord, Q, A> {
    queue: &'a BatchQueue<K, Q, A>,
    key: K,
    turn: Held<K>,
}

impl<K: Ord, Q, A> Leader<'_, K, Q, A> {
    /// Takes every queued request, oldest first.
    pub fn take(self) -> (Vec<Q>, Taken<K, A>) {
        let queued = self.queue.queues.lock().waiting.remove(&self.key).unwrap_or_default();
        let (requests, slots) = queued.into_values().unzip();
        (requests, Taken { slots, _turn: self.turn })
    }
}

/// A running batch. If it is dropped unanswered, its callers get [`Turn::Lost`].
pub struct Taken<K: Ord, A> {
    slots: Vec<Slot<A>>,
    _turn: Held<K>,
}

impl<K: Ord, A> Taken<K, A> {
    /// Answers the requests in the order in which they were taken, and ends the batch.
    pub fn answer(self, answers: impl IntoIterator<Item = A>) {
        for (slot, answer) in self.slots.iter().zip(answers) {
            *slot.lock() = Some(answer);
        }
    }
}
