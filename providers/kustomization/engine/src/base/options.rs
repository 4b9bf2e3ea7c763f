//! What a caller can choose about a build.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{Error, Result};

/// The settings of one build. The default is that of `kustomize build` without flags.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which release's results to give, where they differ.
    pub dialect: Dialect,
    /// Lets a kustomization read files outside its own directory.
    pub unrestricted: bool,
    /// The order of the objects, unless the root has `sortOptions`.
    pub order: Order,
    /// Allows plugins that are not built in.
    pub plugins: bool,
    /// Allows exec functions, given `plugins`.
    pub exec: bool,
    /// Allows helm charts.
    pub helm: Option<Helm>,
    /// Labels every object with `app.kubernetes.io/managed-by`.
    pub managed_by_label: bool,
    /// Ends the build early.
    pub stop: Stop,
}

/// A release of kustomize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// The program at 5.8.1.
    #[default]
    V5_8,
    /// The library at 0.20.1 (the program at 5.7.1), plus input that only 5.8.1 accepts.
    V5_7,
}

/// An order of the built objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// By kind, namespaces first and webhooks last; then by name.
    #[default]
    Legacy,
    /// As they were loaded.
    AsLoaded,
}

/// How to run helm.
#[derive(Clone, Debug)]
pub struct Helm {
    /// The program.
    pub command: String,
    /// For charts that have no `apiVersions`.
    pub api_versions: Vec<String>,
    /// For charts that have no `kubeVersion`.
    pub kube_version: Option<String>,
    /// Turns on every chart's `debug`.
    pub debug: bool,
}

impl Default for Helm {
    fn default() -> Self {
        Self { command: "helm".into(), api_versions: Vec::new(), kube_version: None, debug: false }
    }
}

/// A switch that ends the builds that hold a clone of it, and the programs they run.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Throws the switch.
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::stopped()) } else { Ok(()) }
    }
}

/// A switch that setting the flag throws, as a signal handler can.
impl From<Arc<AtomicBool>> for Stop {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}
