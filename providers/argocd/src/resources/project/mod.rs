//! `argocd_project`.

mod checks;
mod spec;
mod window;

use interlock::mapping::from_json;
use interlock::{Config, Cx, Error, Identified, Model, Name, Plan, Resource, Result, Step};
use serde_json::{Value, json};

use super::custom::{self, Custom, Head, Object};
use crate::ArgoCd;
use crate::backend::{Backend, Kind};
use spec::Spec;

/// A project: what a group of applications may deploy, from where and to where, and who may
/// manage them. An update keeps the project's tokens, finalizers and fields not listed here.
#[derive(Clone, Model)]
pub struct Project {
    #[tf(flatten)]
    head: Head,
    /// The project's rules.
    #[tf(block)]
    spec: Spec,
}

impl Project {
    fn written(&self, live: &Value, cx: &Cx) -> Result<Self> {
        checks::expect_zones_kept(&self.spec, &self.refreshed(live, cx)?.spec)?;
        custom::written(self, live, cx)
    }
}

impl Custom for Project {
    const KIND: Kind = Kind::Project;

    fn head(&self) -> &Head {
        &self.head
    }

    fn head_mut(&mut self) -> &mut Head {
        &mut self.head
    }

    async fn annotate_error(&self, error: Error, _backend: &Backend<'_>, _cx: &Cx) -> Error {
        checks::annotate_error(error)
    }
}

impl Resource for Project {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_project";
    const VERSION: u32 = 2;
    const LEGACY: bool = true;

    /// In version 0 `orphaned_resources` was a map; since then it has been a block.
    fn upgrade(_version: u32, state: &mut interlock::Value) -> Result<()> {
        let path = Self::ATTR
            .spec
            .path()
            .join(Step::Index(0))
            .concat(&Spec::ATTR.orphaned_resources.path());
        if let Some(place @ interlock::Value::Map(_)) = state.at_mut(&path) {
            let blocks = if place.get("warn").is_null() { Vec::new() } else { vec![place.clone()] };
            *place = interlock::Value::List(blocks);
        }
        Ok(())
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        custom::name(values)
    }

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        checks::validate(config, cx);
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        custom::plan(plan, argo, cx).await.map(drop)
    }

    async fn create(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let live = custom::create(&self, &argo.backend(cx).await?, cx).await?;
        self.written(&live, cx)
    }

    async fn read(self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let live = custom::read(&self, &argo.backend(cx).await?, cx).await?;
        live.map(|live| self.refreshed(&live, cx)).transpose()
    }

    async fn update(self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let live = custom::update(&prior, &self, &argo.backend(cx).await?, cx).await?;
        self.written(&live, cx)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let backend = &argo.backend(cx).await?;
        cx.begin_delete(&Object::new(backend, Some(&self), &self)).await.map(drop)
    }
}

#[derive(Model)]
pub struct Identity {
    /// The project's name.
    name: String,
}

impl Identified for Project {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{name}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { name: self.head.metadata.name.clone() })
    }

    async fn locate(Identity { name }: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        custom::locate(from_json(&json!({ "name": name }), None)?, argo, cx).await
    }
}
