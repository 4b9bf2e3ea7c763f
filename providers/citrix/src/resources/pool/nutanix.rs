//! `citrix_nutanix_hypervisor_resource_pool`.

use interlock::{Model, Result};

use super::parts::{Tags, check_names, networks, refresh_names, whole_name};
use super::{Body, Platform, body};
use crate::api::{LivePool, Lookup, Query};

/// A resource pool on a Nutanix AHV connection.
#[derive(Clone, Default, Model)]
pub struct Nutanix {
    /// The names of the networks to provision into.
    #[tf(check = check_names)]
    networks: Vec<String>,
    #[tf(flatten)]
    tags: Tags,
}

impl Platform for Nutanix {
    const TYPE_NAME: &str = "citrix_nutanix_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["Custom"];
    // Nutanix has a plugin for each of its products.
    const PLUGIN: Option<&str> = Some("Acropolis");

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let networks =
            lookup.many(Query::all(""), networks(&self.networks, Self::ATTR.networks)).await?;
        let mut body =
            body!("Networks": networks.into_iter().map(|node| node.full_name).collect::<Vec<_>>());
        if prior.is_none() {
            body.extend(body!("RootPath": ""));
        }
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        refresh_names(&mut self.networks, &live.networks, whole_name);
        self.tags.refresh_from(live);
    }
}
