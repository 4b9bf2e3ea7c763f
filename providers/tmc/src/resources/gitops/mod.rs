//! The objects that TMC puts on a cluster or on every cluster of a group. They share one life
//! cycle, and a [`Kind`] adds only its spec.

mod credential;
mod git_repository;
mod import;
mod kustomization;
mod secret;

use interlock::check::length;
use interlock::mapping::{from_json_with_zeros, overlay, to_json};
use interlock::ownership::Origin;
use interlock::{Catalog, Computed, Config, Cx, Model, Name, Plan, Resource, Result, ResultExt};
use serde_json::Value;

use crate::Tmc;
use crate::api::{Address, Api, Object, Parent, Role, retry_in_new_namespace};
use crate::free_form::{object_at, remove};
use crate::meta::{Meta, Strings};
use crate::resources::scope::Scope;
use crate::status::single_entry;

pub fn register(catalog: &mut Catalog<Tmc>) {
    catalog
        .identified::<Scoped<credential::Credential>>()
        .identified::<Scoped<git_repository::GitRepository>>()
        .identified::<Scoped<kustomization::Kustomization>>()
        .identified::<Scoped<secret::KubernetesSecret>>();
}

/// What differs between the types. The model's doc comment describes the resource, and its JSON is
/// the object's spec.
trait Kind: Model + Clone + Default {
    const TYPE_NAME: &'static str;
    /// What messages call it.
    const NOUN: &'static str;
    const IS_NAMESPACED: bool = true;
    const ENVELOPE: &'static str;
    const COLLECTION: &'static [&'static str];
    /// Whether the spec's `data` is secret. Replies blank it, so every write carries all of it.
    const SECRET: bool = false;
    /// Whether it needs continuous delivery to be enabled.
    const IS_FLUX: bool = true;

    fn namespaced(&mut self) -> Option<&mut Namespaced>;

    fn namespace_in(_values: &Config<Self>) -> Option<String> {
        None
    }

    /// Whether `spec` says which form a secret has. If it does not, the state stays as it is.
    fn is_readable(_spec: &Value) -> bool {
        true
    }

    /// For a secret: whether it is offered to all namespaces, which is an object of its own.
    fn export(&mut self) -> Option<&mut bool> {
        None
    }
}

/// Whether an object is offered to all namespaces. Only a secret can be.
#[derive(Clone, Copy, PartialEq)]
enum Export {
    Unsupported,
    Absent,
    Present,
}

#[derive(Clone, Default, Model)]
struct Common {
    /// The object's unique id.
    #[tf(stable, api = "meta.uid")]
    id: Computed<String>,
    /// Its name.
    #[tf(replace, check = length(1, 253), local)]
    name: String,
    /// Where it applies.
    #[tf(block, replace, local)]
    scope: Scope,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
}

#[derive(Clone, Default, Model)]
struct Namespaced {
    /// The namespace on the cluster.
    #[tf(replace, check = length(1, 253), local)]
    namespace_name: String,
    /// For a cluster, `state`: whether it is ready. For a group, `phase`. An apply does not wait
    /// for either, since it may depend on other resources.
    #[tf(local)]
    status: Computed<Strings>,
}

// The resource. It has no doc comment, so that the kind's describes it.
#[derive(Clone, Default, Model)]
struct Scoped<K: Kind> {
    #[tf(flatten)]
    kind: K,
    #[tf(flatten)]
    common: Common,
}

impl<K: Kind> Scoped<K> {
    fn namespace(&self) -> Option<String> {
        self.kind.clone().namespaced().map(|namespaced| namespaced.namespace_name.clone())
    }

    fn export(&self) -> Export {
        match self.kind.clone().export() {
            None => Export::Unsupported,
            Some(false) => Export::Absent,
            Some(true) => Export::Present,
        }
    }

    fn sibling(&self, envelope: &'static str, collection: &[&str]) -> Address {
        let parent = self.common.scope.parent();
        parent.child(envelope, collection, self.namespace().as_deref(), &self.common.name)
    }

    fn address(&self) -> Address {
        Address { confidential: K::SECRET, ..self.sibling(K::ENVELOPE, K::COLLECTION) }
    }

    /// The resource with no more than its names, if they are known.
    fn named_by(values: &Config<Self>) -> Option<Self> {
        let common = values.part::<Common>();
        let mut named = Self::default();
        named.common.name = common.get(Common::ATTR.name).known()?;
        named.common.scope = common.get(Common::ATTR.scope).known()?;
        if let Some(namespaced) = named.kind.namespaced() {
            namespaced.namespace_name = K::namespace_in(&values.part::<K>())?;
        }
        Some(named)
    }

    fn full_name(&self) -> Name {
        let mut parts = vec![self.common.scope.parent().id()];
        parts.extend(self.namespace());
        parts.push(self.common.name.clone());
        Name::new(K::NOUN, parts.join("/"))
    }

    fn at<'a>(&'a self, api: &'a Api) -> Object<'a> {
        let object = Object::new(api, self.address(), self.full_name(), Role::Whole);
        object.known_as(self.common.id.known())
    }

    fn export_address(&self) -> Address {
        self.sibling("secretExport", &["secretexports"])
    }

    fn spec_path(&self) -> &'static [&'static str] {
        match self.common.scope.parent() {
            Parent::Cluster(_) => &["spec"],
            Parent::Group(_) => &["spec", "atomicSpec"],
        }
    }

    fn write(&self, prior: Option<&Self>, live: &mut Value) {
        overlay(live, prior.map(|prior| &prior.common), &self.common);
        let spec = object_at(live, self.spec_path());
        if K::SECRET {
            remove(spec, "data");
            overlay(spec, None, &self.kind);
        } else {
            overlay(spec, prior.map(|prior| &prior.kind), &self.kind);
        }
    }

    fn refresh_from(&mut self, mut live: Value) -> Result<()> {
        self.common = from_json_with_zeros(&live, Some(&self.common))?;
        if let Some(namespaced) = self.kind.namespaced() {
            let status = &live["status"];
            namespaced.status.set(match self.common.scope.parent() {
                Parent::Cluster(_) => {
                    single_entry("state", &status["conditions"]["Ready"]["status"])
                }
                Parent::Group(_) => single_entry("phase", &status["phase"]),
            });
        }
        let spec = object_at(&mut live, self.spec_path());
        if K::is_readable(spec) {
            self.kind = from_json_with_zeros(spec, Some(&self.kind))?;
        }
        Ok(())
    }

    /// Flux objects need it. It is never turned off, since others may use it.
    async fn enable_delivery(&self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let parent = self.common.scope.parent();
        let address = parent.feature("continuousDelivery", &["fluxcd", "continuousdelivery"]);
        let enabled = tmc.delivery.once(cx, parent.id(), tmc.api.ensure(cx, &address)).await;
        enabled.context("Cannot turn on continuous delivery").at(Common::ATTR.scope)
    }

    /// Creates or deletes a secret's export. Until that is done, the checkpoint has the `current` one.
    async fn sync_export(&self, current: Export, api: &Api, cx: &Cx) -> Result<()> {
        let mut so_far = self.clone();
        if let Some(export) = so_far.kind.export() {
            *export = current == Export::Present;
        }
        cx.checkpoint(&so_far);
        match (current, self.export()) {
            (Export::Absent, Export::Present) => api.ensure(cx, &self.export_address()).await?,
            (Export::Present, Export::Absent) => api.delete(cx, &self.export_address()).await?,
            _ => {}
        }
        cx.checkpoint(self);
        Ok(())
    }

    async fn live_export(&self, api: &Api, cx: &Cx) -> Result<Export> {
        if self.export() == Export::Unsupported {
            return Ok(Export::Unsupported);
        }
        match api.get(cx, &self.export_address()).await? {
            Some(_) => Ok(Export::Present),
            None => Ok(Export::Absent),
        }
    }
}

impl<K: Kind> Resource for Scoped<K> {
    type Provider = Tmc;
    const TYPE_NAME: &str = K::TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(Self::named_by(values)?.full_name())
    }

    async fn plan(plan: &mut Plan<Self>, tmc: &Tmc, cx: &Cx) -> Result<()> {
        if plan.is_create()
            && let Some(named) = Self::named_by(&plan.values())
        {
            cx.check_name(&named.at(&tmc.api)).await.at(Common::ATTR.name)?;
        }
        Ok(())
    }

    async fn create(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let api = &tmc.api;
        let edit = |live: &mut Value| self.write(None, live);
        let checkpoint = || cx.checkpoint(&self);
        let object = self.at(api).edited(&edit).checkpointed(&checkpoint);
        let created = if K::IS_FLUX {
            self.enable_delivery(tmc, cx).await?;
            cx.create_once(&object).await?
        } else {
            retry_in_new_namespace(cx, || cx.create_once(&object)).await?
        };
        self.refresh_from(created.live)?;
        let export = match created.origin {
            Origin::Made => Export::Absent,
            Origin::Resumed | Origin::Adopted => self.live_export(api, cx).await?,
        };
        self.sync_export(export, api, cx).await?;
        Ok(self)
    }

    async fn read(mut self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = cx.read_held(&self.at(&tmc.api)).await? else { return Ok(None) };
        self.refresh_from(live)?;
        let live_export = self.live_export(&tmc.api, cx).await?;
        if let Some(export) = self.kind.export() {
            *export = live_export == Export::Present;
        }
        Ok(Some(self))
    }

    async fn update(mut self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let api = &tmc.api;
        let has_changes = to_json(&self) != to_json(&prior);
        let edit = |live: &mut Value| {
            if has_changes {
                self.write(Some(&prior), live);
            }
        };
        cx.update_held(&prior.at(api).edited(&edit)).await?;
        self.sync_export(prior.export(), api, cx).await?;
        self.refresh_from(api.existing(cx, &self.address()).await?)?;
        Ok(self)
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let object = self.at(&tmc.api);
        // The export of a secret that has become someone else's is theirs too.
        if self.export() != Export::Unsupported && !cx.is_lost(&object).await? {
            tmc.api.delete(cx, &self.export_address()).await?;
        }
        cx.begin_delete(&object).await?;
        Ok(())
    }
}
