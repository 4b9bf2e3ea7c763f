//! Runs builds on one engine: off the async threads, several at once, and until Ctrl-C.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;

use interlock::{Cx, Result};
use interlock_kustomize::{Built, Engine, Options};
use tokio::sync::Semaphore;

use crate::id::Format;
use crate::options::How;
use crate::outputs::Outputs;

pub struct Builder {
    engine: Arc<Engine>,
    /// More builds than cores would only hold more memory.
    turns: Semaphore,
    id_format: Format,
}

impl Builder {
    pub fn new(id_format: Format) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // Two at least, so that one slow `git` or `helm` never holds up all other builds.
        let turns = Semaphore::new(cores.max(2));
        Self { engine: Arc::new(Engine::caching()), turns, id_format }
    }

    /// The inner error is the build's own; the outer one is an interruption or a panic.
    pub async fn run(
        &self,
        cx: &Cx,
        how: &How,
        build: impl FnOnce(&Engine, &Options) -> interlock_kustomize::Result<Built> + Send + 'static,
    ) -> Result<interlock_kustomize::Result<Outputs>> {
        let _turn = cx.interruptible(self.turns.acquire()).await??;
        let (engine, options, call) = (Arc::clone(&self.engine), how.engine_options(), cx.clone());
        let (stop, format, hide_secrets) =
            (options.stop.clone(), self.id_format, how.hides_secrets());
        let mut work = pin!(cx.blocking(move || {
            Ok(build(&engine, &options).and_then(|built| {
                // Mostly of deprecated fields in other people's bases, which a plan should not nag about.
                built.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                Outputs::of(&built, format, hide_secrets, &call)
            }))
        }));
        match cx.interruptible(&mut work).await {
            Ok(outcome) => outcome,
            Err(interruption) => {
                stop.stop();
                // It has programs to end and temporary files to remove before the plugin exits.
                _ = work.await;
                Err(interruption)
            }
        }
    }
}
