//! Group commit under a call's deadline and Ctrl-C.

use std::time::Duration;

use interlock_sync::{BatchQueue, Turn};

use crate::concurrency::Key;
use crate::{Cx, Error, Result};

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
}

impl<Q, A> Batches<Q, A> {
    /// Empty queues, whose commits may each take `commit_timeout`.
    pub fn new(commit_timeout: Duration) -> Self {
        Self { queue: BatchQueue::default(), commit_timeout }
    }

    /// Queues `request` under `key` and returns its answer.
    ///
    /// One caller per key leads. It awaits `prepare` (an outside lock, say), then takes every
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
        let ticket = self.queue.enqueue(key.into(), request);
        let turn = match cx.interruptible(ticket.turn()).await {
            Ok(turn) => turn,
            Err(interruption) if ticket.withdraw() => return Err(interruption),
            Err(_) => ticket.turn().await,
        };
        let answer = match turn {
            Turn::Served(answer) => Some(answer),
            Turn::Lost => None,
            Turn::Lead(leader) => {
                // Withdrawn while still leading, or the next leader would commit it unseen.
                let prepared = prepare.await.inspect_err(|_| _ = ticket.withdraw())?;
                let (requests, taken) = leader.take();
                match commit(prepared, requests, cx.uninterrupted(self.commit_timeout)).await {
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
}
