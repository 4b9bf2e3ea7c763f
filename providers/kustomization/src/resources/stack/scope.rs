//! What every step of a stack works with.

use interlock::{Cx, Result};
use interlock_kube::Cluster;

use super::membership::ApplySet;
use super::policy::Policy;
use crate::Kustomize;
use crate::resources::manifest::{Manifest, Sensitivity};
use crate::resources::target::{Options, Target};

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub set: &'a ApplySet,
    pub policy: &'a Policy,
    pub provider: &'a Kustomize,
    pub cluster: &'a Cluster,
    pub cx: &'a Cx,
}

impl<'a> Scope<'a> {
    pub fn new(
        set: &'a ApplySet,
        policy: &'a Policy,
        provider: &'a Kustomize,
        cx: &'a Cx,
    ) -> Result<Self> {
        Ok(Self { set, policy, provider, cluster: provider.access.cluster()?, cx })
    }

    /// The manifest `text`, with the marks of a member of the stack.
    pub fn manifest(self, text: &str) -> Result<Manifest> {
        let mut manifest = Manifest::parse(text, Sensitivity::Plain, self.cx)?;
        self.set.mark(&mut manifest.value)?;
        Ok(manifest)
    }

    /// `None` if the kind is not served yet.
    pub async fn target(self, manifest: &'a Manifest) -> Result<Option<Target<'a>>> {
        let target = Target::exact(manifest, self.provider, self.cx).await?;
        Ok(target.map(|target| Target { stamp: self.set.stamp(), ..target }))
    }

    /// A declared field is the stack's, whoever wrote it last, unless it is ignored.
    pub fn options(self, manifest: &Manifest) -> Options {
        Options { server_side: true, force: true, ignored: self.policy.ignored_fields(manifest) }
    }
}
