//! Brings every call to an end with a reply, whatever the provider's code does.

use std::any::Any;
use std::cell::Cell;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tracing::Span;

use super::Cx;
use crate::{Error, Result, log};

/// How long an interrupted call gets to return by itself, with its own account of what happened.
const GRACE: Duration = Duration::from_secs(2);

tokio::task_local! {
    /// Carries a panic's place in the source from the hook to the call that catches it.
    static PANIC_PLACE: Cell<Option<String>>;
}

/// When a call that ignores Ctrl-C may be dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Abandon {
    /// State already knows the object, or there is none.
    AnyTime,
    /// Before its checkpoint, a create may be waiting for the id of what it made.
    AfterCheckpoint,
}

impl Cx {
    /// Runs provider code under `limit`. The SDK's waits fail by themselves when interrupted;
    /// code that waits on something else is dropped after a grace period.
    pub(crate) async fn supervise<T, F: Future<Output = Result<T>>>(
        &self,
        limit: Option<Duration>,
        abandon: Abandon,
        work: impl FnOnce(Cx) -> F,
    ) -> Result<T> {
        self.check()?;
        let cx = limit.map_or_else(|| self.clone(), |limit| self.with_timeout(limit));
        tokio::select! {
            biased;
            result = Box::pin(work(cx.clone())) => result,
            error = cx.overdue(abandon) => Err(error),
        }
    }

    async fn overdue(&self, abandon: Abandon) -> Error {
        let interruption = self.interrupted().await;
        loop {
            tokio::time::sleep(GRACE).await;
            let shielded = Arc::strong_count(&self.call.shield) > 1;
            let safe = abandon == Abandon::AnyTime || self.notes(|n| n.checkpoint.is_some());
            if !shielded && (safe || self.time_left() == Some(Duration::ZERO)) {
                return interruption.into();
            }
        }
    }

    /// Runs file or CPU work off the async threads, with the call's log context.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let span = Span::current();
        let masker = Arc::clone(&self.call.process.masker);
        tokio::task::spawn_blocking(move || {
            // A test's runtime is not the SDK's own.
            log::attach_masker(&masker);
            PANIC_PLACE.sync_scope(Cell::default(), || {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| span.in_scope(work)));
                outcome.unwrap_or_else(|payload| Err(panic_error(&*payload)))
            })
        })
        .await?
    }
}

/// Turns a panic in `work` into an error.
pub(crate) async fn catch_panics<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut work = pin!(work);
    let guarded = poll_fn(|context| {
        panic::catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)))
            .unwrap_or_else(|payload| Poll::Ready(Err(panic_error(&*payload))))
    });
    PANIC_PLACE.scope(Cell::default(), guarded).await
}

/// Replaces Rust's panic message, which would bypass masking, with a log line.
pub(crate) fn report_panics() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        tracing::error!(place, "Panic: {}", message(panic.payload()));
        // A thread that the provider started itself has no call to tell.
        _ = PANIC_PLACE.try_with(|cell| cell.set(place));
    }));
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message")
}

fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let place = PANIC_PLACE.try_with(Cell::take).ok().flatten();
    let place = place.map(|place| format!(" (at {place})")).unwrap_or_default();
    Error::new(format!("{}{place}", message(payload)))
        .context("The provider panicked")
        .hint("This is a bug in the provider; please report it. Other resources are not affected.")
}
