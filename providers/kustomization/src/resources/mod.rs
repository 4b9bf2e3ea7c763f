//! `kustomization_resource`: one object in a cluster. A stack shares these modules.

mod aliases;
mod annotation;
mod change;
mod create;
mod drift;
mod field_path;
mod gaps;
mod kinds;
mod listing;
mod manifest;
mod ownership;
mod plan;
mod read;
mod ready;
mod redaction;
mod remote;
mod replacement;
mod restart;
mod rights;
mod stack;
mod target;
#[cfg(test)]
mod tests;
mod upcoming;
mod update;

use std::collections::BTreeMap;
use std::time::Duration;

use interlock::check::{not_blank, one_of};
use interlock::redaction::Redaction;
use interlock::{
    Computed, Config, Cx, Identified, Model, Name, Operation, Plan, Resource, Result, ResultExt,
    Set, Timeouts,
};

use self::manifest::{Manifest, Sensitivity};
use self::remote::InCluster;
pub use self::restart::Restart;
pub use self::stack::{Stack, Surveys};
use self::target::Options;
pub use self::upcoming::Upcoming;
use crate::Kustomize;
use crate::id::ObjectId;

/// One Kubernetes object, patched as `kubectl apply` would. The plan checks each change with a dry
/// run, and replaces the object if a field that cannot change does.
#[derive(Clone, Default, Model)]
pub struct Object {
    /// The object as JSON, such as an element of a data source's `manifests`. Plans and
    /// state show a placeholder for each value of a Secret.
    #[tf(check = manifest::check, canonical = manifest::meaning)]
    manifest: Option<String>,
    /// Instead of `manifest`, for an object that plans must not show at all. For a Secret in
    /// `manifest`, the provider keeps the real values here.
    #[tf(sensitive, check = manifest::check, canonical = manifest::meaning)]
    sensitive_manifest: Option<String>,
    /// After a create or update, wait until a Deployment, StatefulSet or DaemonSet has rolled out.
    #[tf(default = false)]
    wait: bool,
    /// After a create or update, wait for these conditions in the object's status, such as
    /// `Ready`, `Degraded=False` or a Job's `Complete`.
    #[tf(check = ready::check_conditions)]
    wait_for: Option<Set<String>>,
    /// Take over an object that exists already, instead of failing.
    adopt: Option<bool>,
    /// Use server-side apply. The fields that client-side applies own are handed over first.
    server_side_apply: Option<bool>,
    /// With `server_side_apply`, take fields that another manager owns, instead of failing.
    force_conflicts: Option<bool>,
    /// What a live change to a declared field causes: `warn` (the default) warns if it was made with
    /// kubectl; `repair` plans an update whoever made it; `ignore` does nothing.
    #[tf(check = one_of(&["warn", "repair", "ignore"]))]
    on_drift: Option<String>,
    /// Fields whose live values are no drift, and that updates keep until their declared value
    /// changes, such as `spec.replicas` or `webhooks[*].clientConfig.caBundle`.
    #[tf(check = field_path::check)]
    ignore_fields: Option<Vec<String>>,
    /// Let a plan replace an object that holds data: a PersistentVolumeClaim, PersistentVolume,
    /// Namespace, CustomResourceDefinition, custom resource, or StatefulSet that deletes its claims.
    /// It also replaces any object whose change a webhook or policy accepts only in a new one.
    allow_data_loss: Option<bool>,
    /// With `on_drift = "repair"`, each field that has drifted, as `(changed)` or `(missing)`.
    #[tf(stable)]
    drift: Computed<BTreeMap<String, String>>,
    /// The object's `metadata.uid`.
    #[tf(optional, stable)]
    id: Computed<String>,
    /// Limits on each operation, its waits included: 5 minutes by default, and 10 for a delete.
    #[tf(block(single))]
    timeouts: Option<Timeouts>,
}

impl Object {
    fn declared(&self, cx: &Cx) -> Result<Manifest> {
        match (&self.sensitive_manifest, &self.manifest) {
            (Some(text), _) => {
                Manifest::parse(text, Sensitivity::Sensitive, cx).at(Self::ATTR.sensitive_manifest)
            }
            (None, text) => {
                Manifest::parse(text.as_deref().unwrap_or_default(), Sensitivity::Plain, cx)
                    .at(Self::ATTR.manifest)
            }
        }
    }

    fn options(&self) -> Options {
        Options {
            server_side: self.server_side_apply == Some(true),
            force: self.force_conflicts == Some(true),
            ignored: self.ignore_fields.clone().unwrap_or_default(),
        }
    }

    fn goal(&self) -> ready::Goal {
        let conditions = self.wait_for.as_deref().cloned().unwrap_or_default();
        ready::Goal { rollout: self.wait, conditions }
    }

    fn has_drifted(&self) -> bool {
        self.drift.known().is_some_and(|drift| !drift.is_empty())
    }
}

impl Resource for Object {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization_resource";
    const REDACTION: Option<Redaction> = Some(redaction::REDACTION);

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        config.expect_one_of(Self::ATTR.sensitive_manifest, Self::ATTR.manifest)
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        let hidden = values.get(Self::ATTR.sensitive_manifest);
        let shown = values.get(Self::ATTR.manifest);
        Some(remote::name(&Manifest::read(&hidden.known().or(shown.known())?).ok()?))
    }

    async fn plan(plan: &mut Plan<Self>, provider: &Kustomize, cx: &Cx) -> Result<()> {
        plan::refine(plan, provider, cx).await
    }

    async fn create(self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        let manifest = self.declared(cx)?;
        let created = create::create(self, &manifest, provider, cx).await;
        created.context(format!("Cannot create {manifest}"))
    }

    async fn read(self, provider: &Kustomize, cx: &Cx) -> Result<Option<Self>> {
        read::refresh(self, provider, cx).await
    }

    async fn update(self, prior: Self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        let manifest = self.declared(cx)?;
        let updated = update::update(self, &prior, &manifest, provider, cx).await;
        updated.context(format!("Cannot update {manifest}"))
    }

    async fn delete(self, provider: &Kustomize, cx: &Cx) -> Result<()> {
        let manifest = self.declared(cx)?;
        let remote =
            InCluster { wanted: &self, manifest: &manifest, prior: Some(&self), provider, cx };
        cx.delete_held(&remote).await.context(format!("Cannot delete {manifest}"))
    }

    async fn import(id: &str, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        read::import(id.parse()?, provider, cx).await
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        let minutes = if operation == Operation::Delete { 10 } else { 5 };
        Timeouts::limit(&self.timeouts, operation, Duration::from_mins(minutes))
    }
}

#[derive(Model)]
pub struct Identity {
    /// The API group, such as `apps`. Omit it for the core group.
    group: Option<String>,
    /// The kind.
    #[tf(check = not_blank)]
    kind: String,
    /// The namespace. Omit it for a kind that has none.
    namespace: Option<String>,
    /// The name.
    #[tf(check = not_blank)]
    name: String,
}

impl Identified for Object {
    type Identity = Identity;

    fn identity(&self) -> Option<Identity> {
        let text = self.sensitive_manifest.as_ref().or(self.manifest.as_ref())?;
        let ObjectId { group, kind, namespace, name, .. } = Manifest::read(text).ok()?.id;
        let [group, namespace] =
            [group, namespace].map(|part| Some(part).filter(|p| !p.is_empty()));
        Some(Identity { group, kind, namespace, name })
    }

    async fn locate(identity: Identity, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        let Identity { group, kind, namespace, name } = identity;
        let [group, namespace] = [group, namespace].map(Option::unwrap_or_default);
        let id = ObjectId { group, version: String::new(), kind, namespace, name };
        read::import(id, provider, cx).await
    }
}
