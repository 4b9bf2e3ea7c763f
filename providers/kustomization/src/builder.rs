//! Runs builds on one engine: off the async threads, several at once, and until Ctrl-C.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;

use interlock::{Cx, Result, ResultExt};
use interlock_kustomize::{Built, Engine, Options};
use tokio::sync::Semaphore;

use crate::options::{BuildOptions, in_home};

/// Takes from a build what its caller needs, on the build's own thread.
pub trait Digest<T>: FnOnce(&Built) -> interlock_kustomize::Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Built) -> interlock_kustomize::Result<T> + Send + 'static> Digest<T> for F {}

pub struct Builder {
    engine: Arc<Engine>,
    /// More builds than cores would only hold more memory.
    turns: Semaphore,
}

impl Builder {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // Two at least, so that one slow `git` or `helm` never holds up all other builds.
        let turns = Semaphore::new(cores.max(2));
        Self { engine: Arc::new(Engine::caching()), turns }
    }

    /// Builds a directory or a git URL.
    pub async fn build_path<T: Send + 'static>(
        &self,
        cx: &Cx,
        path: &str,
        build_options: &BuildOptions,
        digest: impl Digest<T>,
    ) -> Result<T> {
        let path = in_home(path);
        let build = move |engine: &Engine, options: &Options| engine.build(&path, options);
        // The engine's message has the path, without any credentials in it.
        self.run(cx, build_options, build, digest).await?.context("Cannot build the kustomization")
    }

    /// The inner error is the build's own; the outer one is an interruption or a panic.
    pub async fn run<T: Send + 'static>(
        &self,
        cx: &Cx,
        build_options: &BuildOptions,
        build: impl FnOnce(&Engine, &Options) -> interlock_kustomize::Result<Built> + Send + 'static,
        digest: impl Digest<T>,
    ) -> Result<interlock_kustomize::Result<T>> {
        let _turn = cx.interruptible(self.turns.acquire()).await??;
        let engine = Arc::clone(&self.engine);
        let options = build_options.engine_options();
        let stop = options.stop.clone();
        let mut work = pin!(cx.blocking(move || {
            Ok(build(&engine, &options).and_then(|built| {
                // Mostly of deprecated fields in other people's bases, which a plan should not nag about.
                for warning in &built.warnings {
                    tracing::warn!("{warning}");
                }
                digest(&built)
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
