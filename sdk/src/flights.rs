//! Single flight: one read serves everyone who wants it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::cx::Moment;
use crate::wait::Interruption;
use crate::{Cx, Result};

/// Shared reads of values `V` by key `K`.
///
/// A failure goes only to the callers that were waiting for it, and is never kept. Nobody is
/// given a read that began before their own call last said [`Cx::wrote`].
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let (cx, _) = interlock::Cx::for_test();
/// let versions = interlock::Flights::default();
/// assert_eq!(versions.once(&cx, "server", async { Ok(3) }).await?, 3);
/// assert_eq!(versions.once(&cx, "server", async { Ok(4) }).await?, 3);
/// # Ok(())
/// # }
/// ```
pub struct Flights<K, V>(Mutex<Table<K, V>>);

struct Table<K, V> {
    slots: HashMap<K, Arc<Slot<V>>>,
    /// The size at which expired entries are next swept out.
    sweep_at: usize,
}

/// Locked for as long as a read is under way. If its caller is dropped, the next one reads.
type Slot<V> = tokio::sync::Mutex<Option<Completed<V>>>;

struct Completed<V> {
    result: Result<V>,
    began: Moment,
    ended: Moment,
    began_at: Instant,
    max_age: Duration,
}

impl<V> Completed<V> {
    fn is_fresh(&self, max_age: Duration) -> bool {
        self.result.is_ok() && self.began_at.elapsed() < max_age
    }
}

impl<K, V> Default for Flights<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Table { slots: HashMap::new(), sweep_at: 0 }))
    }
}

impl<K: Eq + Hash, V: Clone> Flights<K, V> {
    /// The result of a read of `key` that is under way or less than `max_age` old; if there is
    /// none, of `read`.
    pub async fn get(
        &self,
        cx: &Cx,
        key: K,
        max_age: Duration,
        read: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        self.since(cx.last_write(), cx, key, max_age, Box::pin(read)).await
    }

    /// Like [`get`](Self::get), but only a read that begins from now on will do.
    pub async fn fresh(
        &self,
        cx: &Cx,
        key: K,
        max_age: Duration,
        read: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        self.since(cx.now(), cx, key, max_age, Box::pin(read)).await
    }

    /// For a value that no write changes: the first success serves everyone from then on.
    pub async fn once(&self, cx: &Cx, key: K, read: impl Future<Output = Result<V>>) -> Result<V> {
        self.since(Moment::default(), cx, key, Duration::MAX, Box::pin(read)).await
    }

    async fn since(
        &self,
        moment: Moment,
        cx: &Cx,
        key: K,
        max_age: Duration,
        read: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let arrived = cx.now();
        let slot = self.slot(key);
        let mut completed = cx.interruptible(slot.lock()).await?;
        if let Some(completed) = completed.as_ref().filter(|completed| completed.began > moment)
            && (completed.ended > arrived || completed.is_fresh(max_age))
        {
            return completed.result.clone();
        }
        let began = cx.now();
        let began_at = Instant::now();
        let result = read.await;
        // This caller's deadline is no answer for the others.
        if !result.as_ref().is_err_and(|error| error.find::<Interruption>().is_some()) {
            *completed = Some(Completed {
                result: result.clone(),
                began,
                ended: cx.now(),
                began_at,
                max_age,
            });
        }
        result
    }

    /// Makes later callers read afresh every key that `is_stale` picks.
    pub fn forget(&self, is_stale: impl Fn(&K) -> bool) {
        self.0.lock().slots.retain(|key, _| !is_stale(key));
    }

    fn slot(&self, key: K) -> Arc<Slot<V>> {
        let mut table = self.0.lock();
        if table.slots.len() >= table.sweep_at {
            let is_fresh = |completed: &Option<Completed<V>>| {
                completed.as_ref().is_some_and(|l| l.is_fresh(l.max_age))
            };
            table.slots.retain(|_, slot| {
                Arc::strong_count(slot) > 1 || slot.try_lock().is_ok_and(|l| is_fresh(&l))
            });
            table.sweep_at = 2 * table.slots.len() + 16;
        }
        Arc::clone(table.slots.entry(key).or_default())
    }
}
