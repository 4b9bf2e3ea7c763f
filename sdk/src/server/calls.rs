//! Runs each call in a task of its own, and turns what it leaves behind into a reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use interlock_proto::tfplugin6::Diagnostic;
use interlock_proto::tfplugin6::diagnostic::Severity;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::wire;
use crate::cx::{Notes, Process, catch_panics};
use crate::schema::Type;
use crate::{Cx, Error, Result, Step, Value};

const DRAIN_LIMIT: Duration = Duration::from_secs(120);

pub struct Calls {
    process: Arc<Process>,
    stop: Mutex<CancellationToken>,
    /// Cancelled once the CLI itself says that it is stopping.
    halt: Mutex<CancellationToken>,
    /// Whether the process serves one run after another.
    debug: bool,
    count: AtomicU64,
}

/// How a call ended.
pub struct Outcome<T> {
    /// What it returned, unless it failed outright. There may be errors beside it.
    pub output: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    pub checkpoint: Option<Value>,
    pub private: Vec<u8>,
    pub renew_at: Option<SystemTime>,
}

impl Calls {
    pub fn new(process: Arc<Process>, debug: bool) -> Self {
        Self {
            process,
            stop: Mutex::default(),
            halt: Mutex::default(),
            debug,
            count: AtomicU64::new(0),
        }
    }

    /// Interrupts running calls, and also those that the CLI had already sent.
    pub fn stop(&self) {
        self.stop.lock().cancel();
    }

    pub fn halt(&self) -> CancellationToken {
        self.halt.lock().clone()
    }

    /// Interrupts the calls, and waits for the writes that they have on the way. Hanging up on
    /// one would leave its outcome open, and Argo CD can crash on it.
    pub async fn drain(&self) {
        self.stop();
        let began = Instant::now();
        while self.process.is_shielded() && began.elapsed() < DRAIN_LIMIT {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub fn end_run(&self) {
        self.process.run().sightings.save();
    }

    /// Forgets the Ctrl-C of an earlier run.
    pub fn begin_run(&self) {
        let mut stop = self.stop.lock();
        if self.debug && stop.is_cancelled() {
            *stop = CancellationToken::new();
            *self.halt.lock() = CancellationToken::new();
        }
    }

    /// If the CLI hangs up, the call is interrupted as by Ctrl-C rather than dropped halfway.
    pub async fn run<T, F>(
        &self,
        rpc: &'static str,
        type_name: &str,
        private: Vec<u8>,
        work: impl FnOnce(Cx) -> F,
    ) -> Outcome<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let stop = self.stop.lock().child_token();
        let _interrupt_on_hang_up = stop.clone().drop_guard();
        let cx = Cx::new(Arc::clone(&self.process), stop);
        cx.notes(|notes| (notes.private, notes.type_name) = (private, type_name.to_owned()));
        let span = tracing::error_span!(
            "call",
            tf_rpc = rpc,
            tf_resource_type = type_name,
            tf_req_id = self.count.fetch_add(1, Ordering::Relaxed),
        );
        span.in_scope(|| tracing::trace!("Received"));
        let work = catch_panics(Box::pin(work(cx.clone()))).instrument(span.clone());
        let result = tokio::spawn(work).await.unwrap_or_else(|error| Err(error.into()));
        let output = result.map_err(|error| cx.error(error)).ok();

        let Notes { errors, warnings, checkpoint, private, renew_at, ty, .. } =
            cx.notes(std::mem::take);
        let diagnostics = span.in_scope(|| {
            for error in &errors {
                tracing::debug!("Failed: {error}");
            }
            tracing::trace!("Replied");
            let errors = errors.iter().map(|error| (Severity::Error, error));
            let findings =
                errors.chain(warnings.iter().map(|warning| (Severity::Warning, warning)));
            findings
                .map(|(severity, error)| (severity, beside_secrets(error, ty.as_ref())))
                .map(|(severity, error)| wire::diagnostic(severity, &error, cx.masker()))
                .collect()
        });
        Outcome { output, diagnostics, checkpoint, private, renew_at }
    }
}

/// The CLI prints the source of the argument that a diagnostic points at. One that points at a
/// secret is moved to the block around it, and names the argument in words.
fn beside_secrets(error: &Error, mut ty: Option<&Type>) -> Error {
    let steps = error.path().steps();
    for (position, step) in steps.iter().enumerate() {
        let Step::Attribute(name) = step else { continue };
        let Some(field) = ty.and_then(Type::nested).and_then(|it| it.field(name)) else { break };
        if field.sensitive || field.write_only {
            let moved = error.clone().moved_to(steps[..position].iter().cloned().collect());
            let path = error.path().to_string();
            let is_named = error.summary().contains(&path);
            return if is_named { moved } else { moved.hint(format!("This is about `{path}`.")) };
        }
        ty = Some(&field.ty);
    }
    error.clone()
}
