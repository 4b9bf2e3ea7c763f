//! Many pieces of work within one call, and the types of [`Cx::lock`](crate::Cx::lock).

pub use crate::cx::{Held, Key};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub use interlock_sync::Access;

/// Runs `work` on every item, at most `limit` at a time. They start in order, and the results come
/// in the order in which they end.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let lengths = interlock::concurrency::concurrently(8, vec!["a", "bc"], |name| async move { name.len() }).await;
/// assert_eq!(lengths.iter().sum::<usize>(), 3);
/// # }
/// ```
pub async fn concurrently<T, F: Future>(
    limit: usize,
    items: Vec<T>,
    work: impl Fn(T) -> F,
) -> Vec<F::Output> {
    let mut results = Vec::with_capacity(items.len());
    let mut running = FuturesUnordered::new();
    for item in items {
        if running.len() >= limit {
            results.extend(running.next().await);
        }
        running.push(work(item));
    }
    while let Some(result) = running.next().await {
        results.push(result);
    }
    results
}
