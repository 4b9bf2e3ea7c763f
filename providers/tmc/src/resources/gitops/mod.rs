//! The objects that TMC puts on a cluster or on every cluster of a group. They share one life
//! cycle, and a [`Kind`] adds only its spec.

mod credential;
mod git_repository;
mod import;
mod kustomization;
mod scope;
mod secret;

use interlock::check::length;
use interlock::mapping::{from_json_with_zeros, overlay, to_json};
use interlock::ownership::Origin;
use interlock::{Catalog, Computed, Config, Cx, Model, Name, Plan, Resource, Result, ResultExt};
use serde_json::Value;

use crate::Tmc;
use crate::api::{Address, Api, Object, Role};
use crate::free_form::{object_at, remove};
use crate::meta::{Meta, Strings};
use scope::Scope;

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

    fn is_exported(&self) -> Option<bool> {
        self.kind.clone().export().copied()
    }

    fn sibling(&self, envelope: &'static str, collection: &[&str]) -> Result<Address> {
        self.common.scope.address(
            envelope,
            collection,
            self.namespace().as_deref(),
            &self.common.name,
        )
    }

    fn address(&self) -> Result<Address> {
        Ok(Address { confidential: K::SECRET, ..self.sibling(K::ENVELOPE, K::COLLECTION)? })
    }

    /// The resource with no more than its names, if they are known.
    fn named_by(values: &Config<Self>) -> Option<Self> {
        let (common, mut named) = (values.part::<Common>(), Self::default());
        named.common.name = common.get(Common::ATTR.name).known()?;
        named.common.scope = common.get(Common::ATTR.scope).known()?;
        if let Some(namespaced) = named.kind.namespaced() {
            namespaced.namespace_name = K::namespace_in(&values.part::<K>())?;
        }
        Some(named)
    }

    fn full_name(&self) -> Result<Name> {
        let parts =
            [Some(self.common.scope.id()?), self.namespace(), Some(self.common.name.clone())];
        Ok(Name::new(K::NOUN, parts.into_iter().flatten().collect::<Vec<_>>().join("/")))
    }

    fn at<'a>(&'a self, api: &'a Api) -> Result<Object<'a>> {
        let object = Object::new(api, self.address()?, self.full_name()?, Role::Whole);
        Ok(object.known_as(self.common.id.known()))
    }

    fn export_address(&self) -> Result<Address> {
        self.sibling("secretExport", &["secretexports"])
    }

    fn spec_path(&self) -> &'static [&'static str] {
        if self.common.scope.is_group() { &["spec", "atomicSpec"] } else { &["spec"] }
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

    fn absorb(&mut self, mut live: Value) -> Result<()> {
        self.common = from_json_with_zeros(&live, Some(&self.common))?;
        let (name, value) = match self.common.scope.is_group() {
            true => ("phase", live["status"]["phase"].as_str()),
            false => ("state", live["status"]["conditions"]["Ready"]["status"].as_str()),
        };
        if let Some(namespaced) = self.kind.namespaced() {
            namespaced.status.set(
                value
                    .map(|value| (name.to_owned(), value.to_owned()))
                    .into_iter()
                    .collect::<Strings>(),
            );
        }
        let spec = object_at(&mut live, self.spec_path());
        if K::is_readable(spec) {
            self.kind = from_json_with_zeros(spec, Some(&self.kind))?;
        }
        Ok(())
    }

    /// Flux objects need it. It is never turned off, since others may use it.
    async fn enable_delivery(&self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let scope = &self.common.scope;
        let mut address =
            scope.address("continuousDelivery", &["fluxcd", "continuousdelivery"], None, "")?;
        remove(&mut address.full_name, "name");
        let enabled = tmc.delivery.once(cx, scope.id()?, tmc.api.ensure(cx, &address)).await;
        enabled.context("Cannot turn on continuous delivery").at(Common::ATTR.scope)
    }

    /// Makes or removes the export. Until that is done, the checkpoint has it as it `was`.
    async fn set_export(&self, was: bool, api: &Api, cx: &Cx) -> Result<()> {
        let mut so_far = self.clone();
        so_far.kind.export().into_iter().for_each(|export| *export = was);
        cx.checkpoint(&so_far);
        match self.is_exported().filter(|wanted| *wanted != was) {
            Some(true) => api.ensure(cx, &self.export_address()?).await?,
            Some(false) => api.delete(cx, &self.export_address()?).await?,
            None => {}
        }
        cx.checkpoint(self);
        Ok(())
    }
}

impl<K: Kind> Resource for Scoped<K> {
    type Provider = Tmc;
    const TYPE_NAME: &str = K::TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        Self::named_by(values)?.full_name().ok()
    }

    async fn plan(plan: &mut Plan<Self>, tmc: &Tmc, cx: &Cx) -> Result<()> {
        match Self::named_by(&plan.values()) {
            Some(named) if plan.is_create() => {
                cx.check_name(&named.at(&tmc.api)?).await.at(Common::ATTR.name)
            }
            _ => Ok(()),
        }
    }

    async fn create(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let api = &tmc.api;
        if K::COLLECTION.contains(&"fluxcd") {
            self.enable_delivery(tmc, cx).await?;
        }
        let (edit, checkpoint) =
            (|live: &mut Value| self.write(None, live), || cx.checkpoint(&self));
        let created =
            cx.create_once(&self.at(api)?.edited(&edit).checkpointed(&checkpoint)).await?;
        self.absorb(created.live)?;
        let was_exported = created.origin != Origin::Made
            && self.is_exported().is_some()
            && api.get(cx, &self.export_address()?).await?.is_some();
        self.set_export(was_exported, api, cx).await?;
        Ok(self)
    }

    async fn read(mut self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = cx.read_held(&self.at(&tmc.api)?).await? else { return Ok(None) };
        self.absorb(live)?;
        let address = self.export_address()?;
        if let Some(export) = self.kind.export() {
            *export = tmc.api.get(cx, &address).await?.is_some();
        }
        Ok(Some(self))
    }

    async fn update(mut self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let (api, address) = (&tmc.api, self.address()?);
        let has_changes = to_json(&self) != to_json(&prior);
        let edit = |live: &mut Value| {
            if has_changes {
                self.write(Some(&prior), live);
            }
        };
        cx.update_held(&prior.at(api)?.edited(&edit)).await?;
        self.set_export(prior.is_exported() == Some(true), api, cx).await?;
        self.absorb(api.existing(cx, &address).await?)?;
        Ok(self)
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let object = self.at(&tmc.api)?;
        // The export of a secret that has become someone else's is theirs too.
        if self.is_exported().is_some() && !cx.is_lost(&object).await? {
            tmc.api.delete(cx, &self.export_address()?).await?;
        }
        cx.begin_delete(&object).await.map(drop)
    }
}
