//! `citrix_scvmm_hypervisor_resource_pool`.

use interlock::{Cx, Model, Plan, Result};

use super::parts::{
    Tags, check_names, networks, refresh_name, refresh_names, whole_name, xd_paths,
};
use super::storage::CachedStorage;
use super::{Body, Platform, Pool, body};
use crate::api::{Api, LivePool, Lookup, Node, Query, Wanted};

/// A resource pool on one host of a System Center Virtual Machine Manager connection.
#[derive(Clone, Default, Model)]
pub struct Scvmm {
    /// The host.
    #[tf(replace, canonical = str::to_lowercase)]
    host: String,
    /// The group that the host is in, if any. Naming one that the pool is not in replaces the pool.
    #[tf(canonical = str::to_lowercase)]
    host_group: Option<String>,
    /// The names of the networks to provision into.
    #[tf(check = check_names)]
    networks: Vec<String>,
    #[tf(flatten)]
    storage: CachedStorage,
    #[tf(flatten)]
    tags: Tags,
}

/// The root is named `host`, or `group.hostgroup\host`.
fn group_and_host(live: &LivePool) -> (Option<&str>, &str) {
    let mut segments = live.root_path.name.rsplit('\\');
    let host = segments.next().unwrap_or_default();
    (segments.next().map(|group| group.rsplit_once('.').map_or(group, |(name, _)| name)), host)
}

impl Scvmm {
    async fn find_host(&self, lookup: &Lookup<'_>) -> Result<Node> {
        let groups = Query::of_kind("", "HostGroup");
        let host = Wanted::new("Host", "host", [&self.host], Self::ATTR.host);
        if let Some(group) = &self.host_group {
            let group = lookup
                .one(groups, Wanted::new("HostGroup", "host group", [group], Self::ATTR.host_group))
                .await?;
            return lookup.one(Query::of_kind(&group.xd_path, "Host"), host).await;
        }
        let failure = match lookup.one(Query::of_kind("", "Host"), host).await {
            Ok(host) => return Ok(host),
            Err(failure) => failure,
        };
        let groups = lookup.list(&groups, false).await.unwrap_or_default();
        let names: Vec<&str> = groups.iter().map(whole_name).collect();
        Err(if names.is_empty() {
            failure
        } else {
            failure.hint(format!("If it is in a group, set `host_group` to one of {names:?}."))
        })
    }
}

impl Platform for Scvmm {
    const TYPE_NAME: &str = "citrix_scvmm_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["SCVMM"];

    /// An update cannot move a pool. A group in the state is the one that the pool is in.
    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        let has_group = !plan.get_prior(Self::ATTR.host_group).is_null();
        if has_group || plan.get(Self::ATTR.host_group).is_unknown() {
            plan.replace(Self::ATTR.host_group);
        }
        plan.with_part(CachedStorage::plan)
    }

    /// Spelling out the group that the pool is in moves nothing, and only the service knows it.
    async fn plan(plan: &mut Plan<Pool<Self>>, api: &Api, cx: &Cx) -> Result<()> {
        let host_group = || Self::ATTR.host_group.of_whole::<Pool<Self>>();
        if plan.changes(host_group())
            && !plan.replaces()
            && let Some(wanted) = plan.get(host_group()).known()
            && let Some(Pool { common, .. }) = plan.prior()?
        {
            let id = common.id.known().unwrap_or(&common.name);
            let live = api.pool(cx, &common.hypervisor, id).await?;
            let actual = live.as_ref().and_then(|live| group_and_host(live).0);
            if actual.map(str::to_lowercase) != Some(wanted.to_lowercase()) {
                plan.replace(host_group());
            }
        }
        Ok(())
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let root = self.find_host(lookup).await?.xd_path;
        let mut body = self.storage.body(&root, prior.is_some(), lookup).await?;
        let networks =
            lookup.many(Query::all(&root), networks(&self.networks, Self::ATTR.networks)).await?;
        body.extend(body!("Networks": xd_paths(networks)));
        if prior.is_none() {
            body.extend(body!("RootPath": root));
        }
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        let (group, host) = group_and_host(live);
        let is_import = self.host.is_empty();
        if !host.is_empty() && (is_import || self.host_group.is_some()) {
            self.host_group = group.map(str::to_owned);
        }
        refresh_name(&mut self.host, host);
        refresh_names(&mut self.networks, &live.networks, whole_name);
        self.storage.refresh_from(live);
        self.tags.refresh_from(live);
    }
}
