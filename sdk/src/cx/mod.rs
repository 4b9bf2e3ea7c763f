//! The context of one call.

mod interrupt;
mod locks;
mod private;
mod supervise;

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use interlock_sync::KeyedLocks;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use interrupt::Interruption;
pub use locks::{Held, Key};
pub(crate) use supervise::{Abandon, catch_panics, report_panics};

use crate::log::Masker;
use crate::{Attribute, Error, Model, Path, Value, Waiter, Warning};

/// What all calls of a process share. The server owns it.
#[derive(Default)]
pub(crate) struct Process {
    pub masker: Arc<Masker>,
    locks: KeyedLocks<Key>,
}

/// One call's way to wait, lock, warn and save progress. Clones belong to the same call.
#[derive(Clone)]
pub struct Cx {
    call: Arc<Call>,
    stop: CancellationToken,
    deadline: Option<interrupt::Deadline>,
    /// A clone of [`Call::shield`], in a context made by [`Cx::uninterrupted`].
    _shield: Option<Arc<()>>,
}

struct Call {
    process: Arc<Process>,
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
    pub checkpoint: Option<Value>,
    pub private: Vec<u8>,
    pub from_env: Vec<(Path, &'static str)>,
}

impl Cx {
    pub(crate) fn new(process: Arc<Process>, stop: CancellationToken) -> Self {
        let call = Call { process, shield: Arc::default(), notes: Mutex::default() };
        Self { call: Arc::new(call), stop, deadline: None, _shield: None }
    }

    /// A context outside any server, for unit tests, and the function that plays Ctrl-C on it.
    pub fn for_test() -> (Self, impl Fn() + Send + Sync + 'static) {
        let stop = CancellationToken::new();
        (Self::new(Arc::default(), stop.clone()), move || stop.cancel())
    }

    pub(crate) fn notes<R>(&self, work: impl FnOnce(&mut Notes) -> R) -> R {
        work(&mut self.call.notes.lock())
    }

    pub(crate) fn masker(&self) -> &Masker {
        &self.call.process.masker
    }

    /// Records what the service has confirmed. If the create, update or delete then fails,
    /// panics, times out or is interrupted, state gets this, with null for what is unknown.
    pub fn checkpoint<M: Model>(&self, resource: &M) {
        let value = resource.to_object();
        self.masker().add_fields(&M::ty(), &value);
        self.notes(|notes| match notes.model {
            Some(model) if model == TypeId::of::<M>() => notes.checkpoint = Some(value),
            _ => notes.errors.push(Error::new(format!(
                "Provider bug: {} was checkpointed outside its own create, update or delete",
                std::any::type_name::<M>()
            ))),
        });
    }

    /// Shows a warning.
    pub fn warn(&self, warning: Warning) {
        self.notes(|notes| notes.warnings.push(warning));
    }

    /// Fails the call but lets it go on, so that it can report everything that it finds.
    pub fn error(&self, error: Error) {
        self.notes(|notes| notes.errors.push(error));
    }

    /// Hides `text` in all later logs and diagnostics of the process.
    pub fn mask(&self, text: &str) {
        self.masker().add(text);
    }

    /// While the provider is being configured: the environment variable that gave `argument`
    /// its value, if one did.
    pub fn variable_behind(&self, argument: impl Into<Path>) -> Option<&'static str> {
        let path = argument.into();
        self.notes(|notes| notes.from_env.iter().find(|(at, _)| *at == path).map(|(_, name)| *name))
    }

    /// Paces a polling loop for at most `limit`.
    pub fn waiter(&self, limit: Duration) -> Waiter {
        Waiter::new(self, limit)
    }
}
