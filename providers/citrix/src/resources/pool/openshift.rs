//! `citrix_openshift_hypervisor_resource_pool`.

use interlock::{Model, Plan, Result};

use super::parts::{
    check_names, networks, refresh_name, refresh_names, relative_paths, whole_name,
};
use super::storage::Storage;
use super::{Body, Platform, body};
use crate::api::{LivePool, Lookup, Query, Wanted};

/// A resource pool in one namespace of an OpenShift connection.
#[derive(Clone, Default, Model)]
pub struct OpenShift {
    /// The namespace.
    #[tf(replace, canonical = str::to_lowercase)]
    namespace: String,
    /// The names of the networks to provision into.
    #[tf(check = check_names)]
    networks: Vec<String>,
    #[tf(flatten)]
    storage: Storage,
}

impl Platform for OpenShift {
    const TYPE_NAME: &str = "citrix_openshift_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["OpenShift"];
    const PLUGIN: Option<&str> = Some("OpenShiftPluginFactory");

    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        plan.with_part(Storage::plan)
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let wanted = Wanted::new("Namespace", "namespace", [&self.namespace], Self::ATTR.namespace);
        let namespace = lookup.one(Query::all(""), wanted).await?;
        let mut body = self.storage.body(&namespace.xd_path, prior.is_some(), lookup).await?;
        let networks = lookup
            .many(Query::all(&namespace.full_name), networks(&self.networks, Self::ATTR.networks))
            .await?;
        body.extend(body!("Networks": relative_paths(networks)));
        if prior.is_none() {
            body.extend(body!("RootPath": namespace.full_name));
        }
        Ok(body)
    }

    fn refresh_from(&mut self, live: &LivePool) {
        refresh_name(&mut self.namespace, &live.root_path.name);
        refresh_names(&mut self.networks, &live.networks, whole_name);
        self.storage.refresh_from(live);
    }
}
