//! Shared and exclusive locks by key.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crate::Mutex;

/// How a key is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Beside other shared holders.
    Shared,
    /// Alone.
    Exclusive,
}

/// A table of locks. Each key serves its waiters in order of arrival, so readers cannot
/// starve a writer, and has an entry only while it is held.
pub struct KeyedLocks<K> {
    table: Arc<Mutex<Table<K>>>,
}

struct Table<K> {
    entries: BTreeMap<K, Entry>,
    next_ticket: u64,
}

#[derive(Default)]
struct Entry {
    holders: usize,
    exclusive: bool,
    /// In ticket order. A ticket that has left the queue holds the lock.
    queue: VecDeque<Waiter>,
}

struct Waiter {
    ticket: u64,
    access: Access,
    waker: Option<Waker>,
}

impl Entry {
    fn position(&self, ticket: u64) -> Option<usize> {
        self.queue.binary_search_by_key(&ticket, |waiter| waiter.ticket).ok()
    }

    /// Admits from the front of the queue for as long as the holders allow.
    fn admit(&mut self) -> Vec<Waker> {
        let mut admitted = Vec::new();
        while let Some(waiter) = self.queue.pop_front_if(|waiter| {
            self.holders == 0 || (!self.exclusive && waiter.access == Access::Shared)
        }) {
            self.holders += 1;
            self.exclusive = waiter.access == Access::Exclusive;
            admitted.extend(waiter.waker);
        }
        admitted
    }
}

impl<K> Default for KeyedLocks<K> {
    fn default() -> Self {
        Self { table: Arc::new(Mutex::new(Table { entries: BTreeMap::new(), next_ticket: 0 })) }
    }
}

impl<K: Ord + Clone> KeyedLocks<K> {
    /// Takes one key. Dropping the future gives up its place.
    pub async fn lock(&self, key: K, access: Access) -> Held<K> {
        self.lock_all([(key, access)]).await
    }

    /// Takes several keys, in sorted order so that two callers cannot deadlock.
    /// A key named twice is taken once, exclusively if either asks for that.
    pub async fn lock_all(&self, keys: impl IntoIterator<Item = (K, Access)>) -> Held<K> {
        let mut wanted = BTreeMap::new();
        for (key, access) in keys {
            let strongest = wanted.entry(key).or_insert(access);
            *strongest = access.max(*strongest);
        }
        let mut claims = Vec::with_capacity(wanted.len());
        for (key, access) in wanted {
            let claim = self.enqueue(key, access);
            poll_fn(|context| claim.poll(context)).await;
            claims.push(claim);
        }
        Held { _claims: claims }
    }

    /// How many keys are held.
    pub fn keys_in_use(&self) -> usize {
        self.table.lock().entries.len()
    }

    fn enqueue(&self, key: K, access: Access) -> Claim<K> {
        let mut table = self.table.lock();
        let ticket = table.next_ticket;
        table.next_ticket += 1;
        let entry = table.entries.entry(key.clone()).or_default();
        entry.queue.push_back(Waiter { ticket, access, waker: None });
        // Only the newcomer can be admitted here, and it has no waker yet.
        entry.admit();
        Claim { table: Arc::clone(&self.table), key, ticket }
    }
}

/// Holds its keys until dropped.
#[must_use = "the keys are released as soon as this is dropped"]
pub struct Held<K: Ord> {
    _claims: Vec<Claim<K>>,
}

/// A place in a key's queue, and then the key itself. One `drop` serves both, so a waiter
/// that is cancelled just as it is admitted cannot strand the lock.
struct Claim<K: Ord> {
    table: Arc<Mutex<Table<K>>>,
    key: K,
    ticket: u64,
}

impl<K: Ord> Claim<K> {
    fn poll(&self, context: &Context) -> Poll<()> {
        let mut table = self.table.lock();
        let Some(entry) = table.entries.get_mut(&self.key) else { return Poll::Ready(()) };
        let Some(position) = entry.position(self.ticket) else { return Poll::Ready(()) };
        entry.queue[position].waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl<K: Ord> Drop for Claim<K> {
    fn drop(&mut self) {
        let mut table = self.table.lock();
        let Some(entry) = table.entries.get_mut(&self.key) else { return };
        match entry.position(self.ticket) {
            Some(position) => drop(entry.queue.remove(position)),
            None => entry.holders -= 1,
        }
        let admitted = entry.admit();
        if entry.holders == 0 {
            table.entries.remove(&self.key);
        }
        drop(table);
        for waker in admitted {
            waker.wake();
        }
    }
}
