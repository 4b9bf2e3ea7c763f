//! `citrix_vsphere_hypervisor_resource_pool`.

use interlock::{Config, Error, Maybe, Model, Plan, Result};

use super::parts::{
    Tags, check_names, networks, refresh_name, refresh_names, relative_paths, whole_name,
};
use super::storage::CachedStorage;
use super::{Body, Platform, body};
use crate::api::{LivePool, Lookup, Query, Wanted};

/// A resource pool on one cluster or host of a vSphere connection.
#[derive(Clone, Default, Model)]
pub struct VSphere {
    /// Where the machines run.
    cluster: Cluster,
    /// The names of the networks to provision into.
    #[tf(check = check_names)]
    networks: Vec<String>,
    #[tf(flatten)]
    storage: CachedStorage,
    #[tf(flatten)]
    tags: Tags,
}

#[derive(Clone, Default, Model)]
struct Cluster {
    /// The datacenter.
    #[tf(replace, canonical = str::to_lowercase)]
    datacenter: String,
    /// The cluster. Give this or `host`.
    #[tf(replace, canonical = str::to_lowercase)]
    cluster_name: Option<String>,
    /// A host that is in no cluster.
    #[tf(replace, canonical = str::to_lowercase)]
    host: Option<String>,
}

impl Platform for VSphere {
    const TYPE_NAME: &str = "citrix_vsphere_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["VCenter"];

    fn validate(config: &Config<Self>) -> Result<()> {
        match [Cluster::ATTR.cluster_name, Cluster::ATTR.host]
            .map(|attr| config.get(Self::ATTR.cluster.then(attr)))
        {
            [Maybe::Null, Maybe::Null] | [Maybe::Known(_), Maybe::Known(_)] => {
                Err(Error::new("`cluster` needs exactly one of `cluster_name` and `host`")
                    .at(Self::ATTR.cluster))
            }
            _ => Ok(()),
        }
    }

    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        plan.with_part(CachedStorage::plan)
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        // Given a path inside a nested attribute, the CLIs would point at the whole resource.
        let (cluster, at) = (&self.cluster, || Self::ATTR.cluster);
        let wanted = Wanted::new("datacenter", "datacenter", [&cluster.datacenter], at());
        let datacenter =
            lookup.one(Query::of_kind(&lookup.hypervisor.xd_path, wanted.kind), wanted).await?;
        let wanted = match &cluster.host {
            Some(host) => Wanted::new("computeresource", "host", [host], at()),
            None => Wanted::new("cluster", "cluster", &cluster.cluster_name, at()),
        };
        let root = lookup.one(Query::of_kind(&datacenter.xd_path, wanted.kind), wanted).await?;

        let mut body = self.storage.body(&root.xd_path, prior.is_some(), lookup).await?;
        let networks = lookup
            .many(Query::all(&root.xd_path), networks(&self.networks, Self::ATTR.networks))
            .await?;
        body.extend(body!("Networks": relative_paths(networks)));
        if prior.is_none() {
            body.extend(body!("RootPath": root.relative_path));
        }
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        // A slash inside a name is escaped with a backtick.
        let path = live.root_path.relative_path.replace("`/", "\0");
        let name = |suffix| {
            path.split('/')
                .find_map(|segment| segment.strip_suffix(suffix))
                .map(|name| name.replace('\0', "/"))
        };
        refresh_name(&mut self.cluster.datacenter, &name(".datacenter").unwrap_or_default());
        if let found @ ((Some(_), _) | (_, Some(_))) = (name(".cluster"), name(".computeresource"))
        {
            (self.cluster.cluster_name, self.cluster.host) = found;
        }
        refresh_names(&mut self.networks, &live.networks, whole_name);
        self.storage.refresh_from(live);
        self.tags.refresh_from(live);
    }
}
