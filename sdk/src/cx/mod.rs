//! The context of one call.

mod interrupt;
mod locks;
mod private;
mod supervise;

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use interlock_sync::KeyedLocks;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use interrupt::Interruption;
pub use locks::{Held, Key};
pub(crate) use supervise::{Abandon, catch_panics, report_panics};

use crate::leftovers::Sightings;
use crate::lifecycle::Names;
use crate::log::{self, Kind, Masker};
use crate::owner::Ownership;
use crate::wait::{Retrier, Waiter};
use crate::{Error, Model, Path, Value, Warning};

/// What all calls of a process share. The server owns it.
#[derive(Default)]
pub(crate) struct Process {
    pub masker: Arc<Masker>,
    locks: KeyedLocks<Key>,
    clock: AtomicU64,
    /// Replaced whole, since `-debug` serves one run after another.
    run: Mutex<Arc<Run>>,
    /// While this has clones, some call is in a section that must finish.
    shield: Arc<()>,
    cli_version: Mutex<Option<String>>,
}

/// What the calls of one plan or apply share.
#[derive(Default)]
pub(crate) struct Run {
    pub ownership: Ownership,
    pub names: Names,
    pub sightings: Sightings,
}

impl Process {
    pub fn run(&self) -> Arc<Run> {
        Arc::clone(&self.run.lock())
    }

    pub fn is_shielded(&self) -> bool {
        Arc::strong_count(&self.shield) > 1
    }
}

/// A point in the order of events within a process.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

/// One call's way to wait, lock, warn and save progress. Clones belong to the same call.
///
/// ```
/// use std::time::Duration;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let (cx, press_ctrl_c) = interlock::Cx::for_test();
/// let _turn = cx.lock(("project", "shop")).await?;
/// let mut waiter = cx.waiter(Duration::from_secs(60));
/// press_ctrl_c();
/// let error = waiter.again("still starting").await.unwrap_err();
/// assert!(error.detail().contains("Last status: still starting"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Cx {
    call: Arc<Call>,
    stop: CancellationToken,
    deadline: Option<interrupt::Deadline>,
    /// Clones of the call's and the process's shields, in a context made by [`Cx::uninterrupted`].
    _shield: Option<[Arc<()>; 2]>,
}

struct Call {
    process: Arc<Process>,
    run: Arc<Run>,
    /// While this has clones, the call is in a section that must finish.
    shield: Arc<()>,
    notes: Mutex<Notes>,
}

/// What a call leaves behind. It lives outside the call's future, so it survives a panic.
#[derive(Default)]
pub(crate) struct Notes {
    pub errors: Vec<Error>,
    pub warnings: Vec<Warning>,
    /// The resource being applied, which is the only model that may be checkpointed.
    pub model: Option<TypeId>,
    pub type_name: String,
    /// The type of the first value that the call decoded, which its errors point into.
    pub ty: Option<crate::schema::Type>,
    pub checkpoint: Option<Value>,
    /// Whether the object of this create has a stamp, by which another create would resume it.
    pub is_resumable: bool,
    pub private: Vec<u8>,
    pub renew_at: Option<SystemTime>,
    pub last_write: Moment,
    pub from_env: Vec<(Path, &'static str)>,
    pub provider_meta: Value,
    /// Shows a message to the user, during an action.
    pub progress: Option<Box<dyn Fn(String) + Send>>,
}

impl Cx {
    pub(crate) fn new(process: Arc<Process>, stop: CancellationToken) -> Self {
        let call =
            Call { run: process.run(), process, shield: Arc::default(), notes: Mutex::default() };
        Self { call: Arc::new(call), stop, deadline: None, _shield: None }
    }

    /// A context outside any server, for unit tests, and the function that plays Ctrl-C on it.
    /// It masks each [`Secret`](crate::Secret) that this thread makes from now on.
    pub fn for_test() -> (Self, impl Fn() + Send + Sync + 'static) {
        let stop = CancellationToken::new();
        let masker = log::attached_masker().unwrap_or_default();
        log::attach_masker(&masker);
        let process = Process { masker, ..Process::default() };
        (Self::new(Arc::new(process), stop.clone()), move || stop.cancel())
    }

    /// For unit tests: the context of another call in the same process.
    pub fn for_another_test_call(&self) -> Self {
        Self::new(Arc::clone(&self.call.process), self.stop.child_token())
    }

    /// A context for a task that outlives this call. Ctrl-C does not end it, it has no deadline,
    /// and its warnings reach nobody.
    #[must_use]
    pub fn background(&self) -> Self {
        Self::new(Arc::clone(&self.call.process), CancellationToken::new())
    }

    /// A context under this one's deadline and Ctrl-C, with private state and diagnostics of its own.
    pub(crate) fn with_own_notes(&self) -> Self {
        Self {
            deadline: self.deadline,
            ..Self::new(Arc::clone(&self.call.process), self.stop.clone())
        }
    }

    /// The version of the CLI, such as `1.15.5`, from [`Provider::configure`](crate::Provider::configure)
    /// on. It does not say whether that is Terraform or OpenTofu.
    pub fn cli_version(&self) -> Option<String> {
        self.call.process.cli_version.lock().clone()
    }

    pub(crate) fn set_cli_version(&self, version: String) {
        *self.call.process.cli_version.lock() = Some(version);
    }

    /// The `provider_meta` block of the module that holds this resource or data source, if it has
    /// one. `M` is the model given to [`Catalog::provider_meta`](crate::Catalog::provider_meta).
    pub fn provider_meta<M: Model>(&self) -> crate::Result<Option<M>> {
        self.notes(|notes| match &notes.provider_meta {
            Value::Null => Ok(None),
            meta => M::from_object(meta).map(Some),
        })
    }

    /// Tells the user how far an [`Action`](crate::Action) has got. In other calls it is a log line.
    pub fn progress(&self, message: impl std::fmt::Display) {
        let message = message.to_string();
        tracing::info!("{message}");
        self.show_progress(&message);
    }

    pub(crate) fn show_progress(&self, message: &str) {
        self.notes(|notes| {
            if let Some(show) = &notes.progress {
                show(self.masked(message));
            }
        });
    }

    pub(crate) fn notes<R>(&self, work: impl FnOnce(&mut Notes) -> R) -> R {
        work(&mut self.call.notes.lock())
    }

    pub(crate) fn run(&self) -> &Run {
        &self.call.run
    }

    /// Gives `run` to the calls that begin from now on.
    pub(crate) fn begin_run(&self, run: Run) {
        *self.call.process.run.lock() = Arc::new(run);
    }

    pub(crate) fn masker(&self) -> &Masker {
        &self.call.process.masker
    }

    /// Records what the service has confirmed. If the create, update or delete then fails,
    /// panics, times out or is interrupted, state gets this, with null for what is unknown.
    pub fn checkpoint<M: Model>(&self, resource: &M) {
        let ty = interlock_core::type_of::<M>();
        let mut value = resource.to_object();
        self.masker().add_fields(&ty, &value);
        interlock_core::plan::clear_unknowns(&ty, &mut value);
        interlock_core::write_only::clear(&ty, &mut value);
        self.notes(|notes| match notes.model {
            Some(model) if model == TypeId::of::<M>() => notes.checkpoint = Some(value),
            _ => notes.errors.push(Error::new(format!(
                "Provider bug: {} was checkpointed outside its own create, update or delete",
                std::any::type_name::<M>()
            ))),
        });
    }

    /// Whether this call has a checkpoint.
    pub fn has_checkpoint(&self) -> bool {
        self.notes(|notes| notes.checkpoint.is_some())
    }

    /// Takes the checkpoint back, once it is certain that the object was not made after all.
    pub fn forget_checkpoint(&self) {
        self.notes(|notes| notes.checkpoint = None);
    }

    /// Shows a warning.
    pub fn warn(&self, warning: Warning) {
        self.notes(|notes| notes.warnings.push(warning));
    }

    /// Fails the call but lets it go on, so that it can report everything that it finds.
    pub fn error(&self, error: Error) {
        self.notes(|notes| notes.errors.push(error));
    }

    /// Hides `text` in all later logs and diagnostics of the process, unless it is as common as
    /// `true`, `default` or `8080`. A [`Secret`](crate::Secret) is hidden whatever it is.
    pub fn mask(&self, text: &str) {
        self.masker().add(text, Kind::Data);
    }

    /// Like [`mask`](Self::mask), for a value that is stored under `key`. If that is a name such
    /// as `DB_PASSWORD` or `token`, a short word or number is hidden too.
    pub fn mask_entry(&self, key: &str, text: &str) {
        self.masker().add(text, Kind::of_entry(key, text));
    }

    /// `text` as a log or diagnostic would show it.
    pub fn masked(&self, text: &str) -> String {
        self.masker().mask(text)
    }

    /// While the provider is being configured: the environment variable that gave `argument`
    /// its value, if one did.
    pub fn variable_behind(&self, argument: impl Into<Path>) -> Option<&'static str> {
        let path = argument.into();
        self.notes(|notes| notes.from_env.iter().find(|(at, _)| *at == path).map(|(_, name)| *name))
    }

    /// While an ephemeral resource is opened or renewed: asks for a renewal after `delay`.
    pub fn renew_after(&self, delay: Duration) {
        self.notes(|notes| notes.renew_at = SystemTime::now().checked_add(delay));
    }

    /// Says that this call has just changed something, so that no [`Flights`](crate::Flights)
    /// gives it an earlier read. The SDK's clients say it themselves.
    pub fn wrote(&self) {
        let now = self.now();
        self.notes(|notes| notes.last_write = notes.last_write.max(now));
    }

    pub(crate) fn now(&self) -> Moment {
        Moment(self.call.process.clock.fetch_add(1, Ordering::SeqCst) + 1)
    }

    pub(crate) fn last_write(&self) -> Moment {
        self.notes(|notes| notes.last_write)
    }

    /// Paces a retry loop for at most `limit` from its first failure.
    pub fn retrier(&self, limit: Duration) -> Retrier {
        Retrier::new(self, limit)
    }

    /// Paces a polling loop for at most `limit`.
    pub fn waiter(&self, limit: Duration) -> Waiter {
        Waiter::new(self, limit)
    }
}
