//! `tanzu-mission-control_package_repository`.

use interlock::check::not_blank;
use interlock::mapping::from_json;
use interlock::{Computed, Config, Cx, DataSource, Model, Name, Result, ResultExt};
use serde_json::Value;

use super::Kind;
use super::identity::{ClusterFilter, NameInCluster};
use super::lifecycle::{Common, Managed};
use crate::Tmc;
use crate::api::{Address, Api, ClusterName, Parent, check_name};
use crate::resources::scope::ClusterScope;

/// A repository of Carvel packages on a cluster.
#[derive(Clone, Default, Model)]
pub struct Repository {
    #[tf(flatten)]
    base: Base,
    /// Where its packages come from.
    #[tf(block)]
    spec: Spec,
}

/// A repository of Carvel packages on a cluster.
#[derive(Model)]
pub struct Lookup {
    #[tf(flatten)]
    base: Base,
    #[tf(flatten)]
    common: Common,
    /// As in the resource.
    #[tf(plain)]
    spec: Computed<Vec<Spec>>,
}

#[derive(Clone, Default, Model)]
struct Base {
    /// The repository's name.
    #[tf(replace, check = check_name, local)]
    name: String,
    /// Where it is.
    #[tf(block, replace, local)]
    scope: Scope,
    /// The namespace in which the cluster keeps its repositories.
    #[tf(stable, local)]
    namespace_name: Computed<String>,
    /// Whether its packages are withdrawn from the cluster's catalog.
    #[tf(default = false, local)]
    disabled: bool,
    /// One entry, once TMC reports whether the repository is ready. An apply does not wait for it.
    #[tf(plain, local)]
    state: Computed<Vec<State>>,
}

#[derive(Clone, Default, Model)]
struct Scope {
    /// The cluster.
    #[tf(block)]
    cluster: ClusterScope,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// The imgpkg bundle that holds them.
    #[tf(block)]
    imgpkg_bundle: Bundle,
}

#[derive(Clone, Default, Model)]
struct Bundle {
    /// Its image, with a tag or digest.
    #[tf(check = not_blank)]
    image: String,
}

#[derive(Clone, Model)]
struct State {
    /// The message of its `Ready` condition.
    #[tf(api = "conditions.Ready.message")]
    package_repository_phase: String,
    /// Whether the organisation subscribes to it.
    subscribed: bool,
    /// Whether it is disabled.
    disabled: bool,
    /// Whether TMC itself manages it.
    managed: bool,
}

impl Repository {
    fn new(cluster: ClusterName<'_>, name: String) -> Self {
        let scope = Scope { cluster: ClusterScope::new(cluster) };
        Self { base: Base { name, scope, ..Base::default() }, spec: Spec::default() }
    }

    fn cluster(&self) -> ClusterName<'_> {
        self.base.scope.cluster.cluster()
    }

    fn namespace(&self) -> &str {
        self.base.namespace_name.known().map_or("", String::as_str)
    }
}

impl Kind for Repository {
    const TYPE_NAME: &str = "tanzu-mission-control_package_repository";
    const IMPORT_ID: &[&str] =
        &["cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}/{name}"];
    type Identity = NameInCluster;
    type Filter = ClusterFilter;

    fn name(&self) -> Name {
        let id = format!("{}/{}", Parent::Cluster(self.cluster()).id(), self.base.name);
        Name::new("Package repository", id)
    }

    fn address(&self) -> Address {
        let route = ["tanzupackage", "repositories"];
        let cluster = Parent::Cluster(self.cluster());
        cluster.child("repository", &route, Some(self.namespace()), &self.base.name)
    }

    fn identity(&self) -> NameInCluster {
        NameInCluster::new(self.cluster(), &self.base.name)
    }

    fn from_identity(id: NameInCluster) -> Result<Self> {
        Ok(Self::new(id.cluster(), id.name.clone()))
    }

    async fn list(filter: ClusterFilter, tmc: &Tmc, cx: &Cx) -> Result<Vec<NameInCluster>> {
        let any = Self::new(filter.cluster(), String::new()).resolved(tmc, cx).await?;
        let names = tmc.api.names_beside(cx, &any.address()).await?;
        Ok(names.iter().map(|name| NameInCluster::new(filter.cluster(), name)).collect())
    }

    fn named_by(values: &Config<Self>) -> Option<Self> {
        let base = values.part::<Base>();
        let scope = base.get(Base::ATTR.scope).known()?;
        Some(Self::new(scope.cluster.cluster(), base.get(Base::ATTR.name).known()?))
    }

    async fn resolved(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        if self.namespace().is_empty() {
            let namespace = tmc.api.package_namespace(cx, self.cluster()).await;
            self.base.namespace_name.set(namespace.at(Base::ATTR.scope)?);
        }
        Ok(self)
    }

    async fn after_write(&self, live: &Value, api: &Api, cx: &Cx) -> Result<Option<Value>> {
        let is_disabled = live["status"]["disabled"] == true;
        if is_disabled == self.base.disabled {
            return Ok(None);
        }
        let changed = api.set_availability(cx, &self.address(), self.base.disabled).await;
        Ok(Some(changed.at(Base::ATTR.disabled)?))
    }

    fn read_status(&mut self, status: &Value, _cx: &Cx) -> Result<()> {
        self.base.disabled = status["disabled"] == true;
        let mut state = Vec::new();
        if status["conditions"]["Ready"].is_object() {
            state.push(from_json(status, None)?);
        }
        self.base.state.set(state);
        Ok(())
    }
}

impl DataSource for Lookup {
    type Provider = Tmc;
    const TYPE_NAME: &str = Repository::TYPE_NAME;

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let kind = Repository { base: self.base, spec: Spec::default() };
        let Managed { kind, common } =
            Managed { kind, common: self.common }.look_up(tmc, cx).await?;
        Ok(Self { base: kind.base, common, spec: Computed::Known(vec![kind.spec]) })
    }
}
