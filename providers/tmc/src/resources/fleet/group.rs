//! `tanzu-mission-control_cluster_group`, as a resource and as a data source.

use interlock::check::not_blank;
use interlock::mapping::{from_json_with_zeros, overlay};
use interlock::{
    Computed, Config, Cx, DataSource, Identified, Listed, Model, Name, NoFilter, Plan, Resource,
    Result, ResultExt, Results,
};
use serde_json::Value;

use crate::Tmc;
use crate::api::{Address, Object, Role};
use crate::meta::Meta;

const TYPE_NAME: &str = "tanzu-mission-control_cluster_group";

/// A group of clusters.
#[derive(Clone, Default, Model)]
pub struct Group {
    /// The group's unique id.
    #[tf(stable, api = "meta.uid")]
    id: Computed<String>,
    /// Its name.
    #[tf(replace, check = not_blank, local)]
    name: String,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
}

fn name(group: &str) -> Name {
    Name::new("Cluster group", group)
}

impl Group {
    fn at<'a>(&'a self, tmc: &'a Tmc) -> Object<'a> {
        Object::new(&tmc.api, Address::group(&self.name), name(&self.name), Role::Whole)
            .known_as(self.id.known())
    }

    async fn refreshed(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let live = tmc.api.existing(cx, &Address::group(&self.name)).await?;
        from_json_with_zeros(&live, Some(&self))
    }
}

impl Resource for Group {
    type Provider = Tmc;
    const TYPE_NAME: &str = TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(name(&values.get(Self::ATTR.name).known()?))
    }

    async fn plan(plan: &mut Plan<Self>, tmc: &Tmc, cx: &Cx) -> Result<()> {
        match plan.get(Self::ATTR.name).known() {
            Some(name) if plan.is_create() => {
                cx.check_name(&Self { name, ..Self::default() }.at(tmc)).await.at(Self::ATTR.name)
            }
            _ => Ok(()),
        }
    }

    async fn create(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let edit = |live: &mut Value| overlay(live, None, &self);
        let checkpoint = || cx.checkpoint(&self);
        let created = cx.create_once(&self.at(tmc).edited(&edit).checkpointed(&checkpoint)).await?;
        from_json_with_zeros(&created.live, Some(&self))
    }

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        let live = cx.read_held(&self.at(tmc)).await?;
        live.map(|live| from_json_with_zeros(&live, Some(&self))).transpose()
    }

    async fn update(self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let edit = |live: &mut Value| overlay(live, Some(&prior), &self);
        cx.update_held(&prior.at(tmc).edited(&edit)).await?;
        cx.checkpoint(&self);
        self.refreshed(tmc, cx).await
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        cx.begin_delete(&self.at(tmc)).await.map(drop)
    }
}

#[derive(Model)]
pub struct Identity {
    /// The group's name.
    name: String,
}

impl Identified for Group {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{name}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { name: self.name.clone() })
    }

    async fn locate(Identity { name }: Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        Self { name, ..Self::default() }.refreshed(tmc, cx).await
    }
}

impl Listed for Group {
    type Filter = NoFilter;

    async fn list(_: NoFilter, tmc: &Tmc, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let names = tmc.api.names_beside(cx, &Address::group("")).await?;
        results.extend(names.into_iter().map(|name| Identity { name }).collect()).await
    }
}

impl DataSource for Group {
    type Provider = Tmc;
    const TYPE_NAME: &str = TYPE_NAME;

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        self.refreshed(tmc, cx).await.at(Self::ATTR.name)
    }
}
