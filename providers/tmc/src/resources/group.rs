//! `tanzu-mission-control_cluster_group`, as a resource and as a data source.

use interlock::check::not_blank;
use interlock::{Computed, Cx, DataSource, Identified, Model, Resource, Result, ResultExt};
use serde_json::{Value, json};

use crate::Tmc;
use crate::api::{Address, taken};
use crate::json::{apply_changes, text};
use crate::meta::Meta;

const TYPE_NAME: &str = "tanzu-mission-control_cluster_group";

/// A group of clusters.
#[derive(Clone, Default, Model)]
pub struct Group {
    /// The group's unique id.
    #[tf(stable)]
    id: Computed<String>,
    /// Its name.
    #[tf(replace, check = not_blank)]
    name: String,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
}

impl Group {
    fn to_json(&self) -> Value {
        json!({ "meta": Meta::to_json(&self.meta) })
    }

    fn absorb(mut self, live: &Value) -> Self {
        self.id.set(text(&live["meta"]["uid"]));
        Meta::absorb(&mut self.meta, &live["meta"]);
        self
    }

    async fn refreshed(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let live = tmc.api.existing(cx, &Address::group(&self.name)).await?;
        Ok(self.absorb(&live))
    }
}

impl Resource for Group {
    type Provider = Tmc;
    const TYPE_NAME: &str = TYPE_NAME;
    const LEGACY: bool = true;

    async fn create(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let address = Address::group(&self.name);
        if tmc.api.get(cx, &address).await?.is_some() {
            return Err(taken(TYPE_NAME, &self.name).at(Self::ATTR.name));
        }
        let mut object = json!({});
        apply_changes(&mut object, &Value::Null, &self.to_json());
        let live = tmc.api.create(cx, &address, object, || cx.checkpoint(&self)).await?;
        Ok(self.absorb(&live))
    }

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        Ok(tmc.api.get(cx, &Address::group(&self.name)).await?.map(|live| self.absorb(&live)))
    }

    async fn update(self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let edit = |live: &mut Value| apply_changes(live, &prior.to_json(), &self.to_json());
        tmc.api.update(cx, &Address::group(&self.name), |_| {}, edit).await?;
        cx.checkpoint(&self);
        self.refreshed(tmc, cx).await
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        tmc.api.delete(cx, &Address::group(&self.name)).await
    }

    async fn import(id: &str, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let identity = Identity { name: id.trim().to_owned() };
        Self::locate(identity, tmc, cx).await.hint("The import ID is the group's name.")
    }
}

#[derive(Model)]
pub struct Identity {
    /// The group's name.
    name: String,
}

impl Identified for Group {
    type Identity = Identity;

    fn identity(&self) -> Option<Identity> {
        Some(Identity { name: self.name.clone() })
    }

    async fn locate(Identity { name }: Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        Self { name, ..Self::default() }.refreshed(tmc, cx).await
    }
}

impl DataSource for Group {
    type Provider = Tmc;
    const TYPE_NAME: &str = TYPE_NAME;

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        self.refreshed(tmc, cx).await.at(Self::ATTR.name)
    }
}
