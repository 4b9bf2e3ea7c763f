//! Group commit under a call's deadline and Ctrl-C.

use std::time::Duration;

use interlock_sync::{BatchQueue, Turn};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::concurrency::Key;
use crate::{Cx, Error, Guarded, Result};

/// A leader waits for other callers at most this many times as long as the last commit took.
const GATHERING_FACTOR: u32 = 4;
const LONGEST_GATHERING: Duration = Duration::from_millis(100);

/// Queues of requests `Q` with answers `A`, for work that is cheaper done together.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let (cx, _) = interlock::Cx::for_test();
/// let batches = interlock::Batches::new(std::time::Duration::from_secs(60));
/// let double_all = |(), all: Vec<u32>, _| async move { Ok(all.iter().map(|it| Ok(2 * it)).collect()) };
/// assert_eq!(batches.submit(&cx, "store", 21, async { Ok(()) }, double_all).await?, 42);
/// # Ok(())
/// # }
/// ```
pub struct Batches<Q, A> {
    queue: BatchQueue<Key, Q, Result<A>>,
    commit_timeout: Duration,
    arrivals: Notify,
    last_batch: Guarded<LastBatch>,
}

#[derive(Clone, Copy, Default)]
struct LastBatch {
    /// Its own callers, and those that queued while it was committed.
    callers: usize,
    commit_time: Duration,
}

impl<Q, A> Batches<Q, A> {
    /// Empty queues, whose commits may each take `commit_timeout`.
    pub fn new(commit_timeout: Duration) -> Self {
        Self {
            queue: BatchQueue::default(),
            commit_timeout,
            arrivals: Notify::new(),
            last_batch: Guarded::default(),
        }
    }

    /// Queues `request` under `key` and returns its answer.
    ///
    /// One caller per key leads. It waits briefly for as many callers as the last batch had, so that
    /// slow commits are few. It awaits `prepare` (an outside lock, say), then takes every
    /// request queued by then and passes them to `commit`, which answers each in order or fails
    /// them all. An interrupted caller leaves only while its request is still queued: a request
    /// that was taken is always answered, so nothing is done that its caller does not learn of.
    pub async fn submit<P, C>(
        &self,
        cx: &Cx,
        key: impl Into<Key>,
        request: Q,
        prepare: impl Future<Output = Result<P>>,
        commit: impl FnOnce(P, Vec<Q>, Cx) -> C,
    ) -> Result<A>
    where
        C: Future<Output = Result<Vec<Result<A>>>>,
    {
        let _must_finish = cx.uninterrupted(self.commit_timeout);
        let key = key.into();
        let ticket = self.queue.enqueue(key.clone(), request);
        self.arrivals.notify_waiters();
        let turn = match cx.interruptible(ticket.turn()).await {
            Ok(turn) => turn,
            Err(interruption) if ticket.withdraw() => return Err(interruption),
            Err(_) => ticket.turn().await,
        };
        let answer = match turn {
            Turn::Served(answer) => Some(answer),
            Turn::Lost => None,
            Turn::Lead(leader) => {
                self.gather(&key).await;
                // Withdrawn while still leading, or the next leader would commit it unseen.
                let prepared = prepare.await.inspect_err(|_| _ = ticket.withdraw())?;
                let (requests, taken) = leader.take();
                let size = requests.len();
                let started = Instant::now();
                let committed =
                    commit(prepared, requests, cx.uninterrupted(self.commit_timeout)).await;
                let callers = size + self.queue.queued(&key);
                self.last_batch
                    .with(|last| *last = LastBatch { callers, commit_time: started.elapsed() });
                match committed {
                    Ok(answers) => taken.answer(answers),
                    Err(error) => taken.answer(std::iter::repeat(error).map(Err)),
                }
                ticket.answer()
            }
        };
        answer.unwrap_or_else(|| {
            let error = Error::new("The call that was committing this change failed");
            Err(error.hint("The change may or may not have been made; see the other errors."))
        })
    }

    /// The CLI starts a new call for each one that ends, so the last batch's callers come back.
    async fn gather(&self, key: &Key) {
        let LastBatch { callers, commit_time } = self.last_batch.with(|last| *last);
        let all_have_come = async {
            loop {
                let arrival = self.arrivals.notified();
                if self.queue.queued(key) >= callers {
                    return;
                }
                arrival.await;
            }
        };
        let limit = LONGEST_GATHERING.min(commit_time * GATHERING_FACTOR);
        _ = tokio::time::timeout(limit, all_have_come).await;
    }
}
