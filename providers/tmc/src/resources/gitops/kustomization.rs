//! `tanzu-mission-control_kustomization`.

use interlock::{Model, duration};

use super::{Kind, Namespaced};
use crate::codecs::OMIT_ZERO;

/// A folder of a Git repository that Flux applies. Creating one turns on continuous delivery for
/// its scope.
#[derive(Clone, Default, Model)]
pub struct Kustomization {
    #[tf(flatten)]
    namespaced: Namespaced,
    /// What to apply.
    #[tf(block, api = "")]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// The folder within the repository.
    path: String,
    /// Delete objects that are no longer in it.
    #[tf(default = false, codec = OMIT_ZERO)]
    prune: bool,
    /// How often to apply.
    #[tf(default = "5m", check = duration::check, canonical = duration::canonical)]
    #[tf(exact, always_sent)]
    interval: String,
    /// The namespace to put the objects in.
    target_namespace: Option<String>,
    /// The repository.
    #[tf(block)]
    source: Source,
}

#[derive(Clone, Default, Model)]
struct Source {
    /// Its name.
    name: String,
    /// Its namespace.
    namespace: String,
}

impl Kind for Kustomization {
    const TYPE_NAME: &str = "tanzu-mission-control_kustomization";
    const NOUN: &str = "Kustomization";
    const ENVELOPE: &str = "kustomization";
    const COLLECTION: &[&str] = &["fluxcd", "kustomizations"];

    fn namespace_in(values: &interlock::Config<Self>) -> Option<String> {
        values.part::<Namespaced>().get(Namespaced::ATTR.namespace_name).known()
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        Some(&mut self.namespaced)
    }
}
