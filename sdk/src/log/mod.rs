//! `tracing` to the CLI's JSON log lines, with secrets masked.

mod base64;
mod layer;
mod mask;
mod patterns;
mod policy;
mod unescape;

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use tracing::Dispatch;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

use layer::JsonLines;
pub(crate) use mask::Masker;
pub(crate) use policy::Kind;

/// Every line names it, whatever the level.
pub(crate) const SDK: &str = concat!("Interlock ", env!("CARGO_PKG_VERSION"));

thread_local! {
    /// The masker of the server, command or test that this thread works for. It is how
    /// `Secret::new` and `Deserialize`, which have no call at hand, reach it.
    static MASKER: RefCell<Weak<Masker>> = const { RefCell::new(Weak::new()) };
    /// While this is held, the thread's events go to our logger and to no other subscriber.
    static LOGGER: RefCell<Option<DefaultGuard>> = const { RefCell::new(None) };
}

/// The masked log of one server or command.
#[derive(Clone)]
pub(crate) struct Logger {
    masker: Arc<Masker>,
    dispatch: Dispatch,
}

impl Logger {
    /// Logs at the level that the CLI will show, and [attaches](Self::attach) this thread. With
    /// logging off, every `tracing` call is one comparison.
    pub fn install(provider: &'static str, masker: &Arc<Masker>) -> Self {
        let setting = ["TF_LOG_PROVIDER", "TF_LOG"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
        // Like the CLI, take any other word (`JSON`, `1`) for `trace`.
        let named = |text: String| if text.len() > 1 { text.parse().ok() } else { None };
        let level =
            setting.map_or(LevelFilter::OFF, |text| named(text).unwrap_or(LevelFilter::TRACE));
        let layer = JsonLines { provider, level, masker: Arc::clone(masker) };
        let dispatch = Dispatch::new(tracing_subscriber::registry().with(layer));
        // This serves the threads that the provider starts, unless it has a subscriber of its own.
        _ = dispatcher::set_global_default(dispatch.clone());
        let logger = Self { masker: Arc::clone(masker), dispatch };
        logger.attach();
        logger
    }

    /// Takes this thread's secrets and events from now on, whatever the global subscriber is.
    pub fn attach(&self) {
        attach_masker(&self.masker);
        // Dropping a guard restores what came before it, so the old one has to go first.
        LOGGER.take();
        LOGGER.set(Some(dispatcher::set_default(&self.dispatch)));
    }

    /// Attaches every thread of the runtime, those for blocking work included.
    pub fn attach_runtime(self, runtime: &mut tokio::runtime::Builder) {
        runtime.on_thread_start(move || self.attach()).on_thread_stop(|| drop(LOGGER.take()));
    }
}

/// Makes `masker` that of this thread.
pub(crate) fn attach_masker(masker: &Arc<Masker>) {
    MASKER.set(Arc::downgrade(masker));
}

/// The masker of this thread, if the SDK runs it.
pub(crate) fn attached_masker() -> Option<Arc<Masker>> {
    MASKER.try_with(|masker| masker.borrow().upgrade()).ok().flatten()
}
