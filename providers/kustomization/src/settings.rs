//! The `provider "kustomization"` block.

use interlock::{Maybe, Model, Secret};

use crate::id::Format;

/// Builds kustomizations, from disk, from git or from HCL, without the `kustomize` program. The
/// data sources need no cluster and no credentials, so the block may be empty or left out.
#[derive(Model)]
pub struct Settings {
    /// A kubeconfig file. The data sources do not read it.
    #[tf(env = "KUBECONFIG_PATH")]
    kubeconfig_path: Maybe<String>,
    /// The text of a kubeconfig. The data sources do not read it.
    kubeconfig_raw: Maybe<Secret>,
    /// Use the service account of the pod that the CLI runs in. The data sources do not need it.
    kubeconfig_incluster: Maybe<bool>,
    /// The kubeconfig's context, if not its current one.
    #[tf(env = "KUBECONFIG_CONTEXT")]
    context: Maybe<String>,
    /// Compress a last-applied annotation that is too large. It has no effect on the data sources.
    gzip_last_applied_config: Maybe<bool>,
    /// Write object ids as `apps_v1_Deployment|shop|web`, as kbst/kustomization did up to v0.6,
    /// instead of `apps/Deployment/shop/web`. Ids are `for_each` keys, so changing this moves every
    /// resource that is made from them.
    legacy_id_format: Option<bool>,
}

impl Settings {
    pub(crate) fn id_format(&self) -> Format {
        if self.legacy_id_format == Some(true) { Format::Legacy } else { Format::Current }
    }
}
