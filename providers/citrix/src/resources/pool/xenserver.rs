//! `citrix_xenserver_hypervisor_resource_pool`.

use interlock::{Model, Plan, Result};

use super::parts::{Tags, check_names, networks, refresh_names, whole_name, xd_paths};
use super::storage::CachedStorage;
use super::{Body, Platform, body};
use crate::api::{LivePool, Lookup, Query};

/// A resource pool on a XenServer connection.
#[derive(Clone, Default, Model)]
pub struct XenServer {
    /// The names of the networks to provision into.
    #[tf(check = check_names)]
    networks: Vec<String>,
    #[tf(flatten)]
    storage: CachedStorage,
    #[tf(flatten)]
    tags: Tags,
}

impl Platform for XenServer {
    const TYPE_NAME: &str = "citrix_xenserver_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["XenServer"];

    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        plan.with_part(CachedStorage::plan)
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let mut body = self.storage.body("", prior.is_some(), lookup).await?;
        let networks =
            lookup.many(Query::all(""), networks(&self.networks, Self::ATTR.networks)).await?;
        body.extend(body!("Networks": xd_paths(networks)));
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        refresh_names(&mut self.networks, &live.networks, whole_name);
        self.storage.refresh_from(live);
        self.tags.refresh_from(live);
    }
}
