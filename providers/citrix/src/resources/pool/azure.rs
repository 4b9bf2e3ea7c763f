//! `citrix_azure_hypervisor_resource_pool`.

use interlock::{Model, Result};

use super::parts::{
    Tags, check_names, refresh_name, refresh_names, refresh_region, region_key, relative_paths,
    whole_name,
};
use super::{Body, Platform, body, daas};
use crate::api::{LivePool, Lookup, Query, Wanted};

pub const CONNECTION: &str = "AzureRM";

/// A resource pool on an Azure connection: subnets of one virtual network. A destroy waits until
/// no catalog or image uses the pool.
#[derive(Clone, Default, Model)]
pub struct Azure {
    #[tf(flatten)]
    place: Place,
    #[tf(flatten)]
    tags: Tags,
}

#[derive(Clone, Default, Model)]
pub struct Place {
    /// The region, as `East US` or `eastus`.
    #[tf(replace, canonical = region_key)]
    pub region: String,
    /// The resource group of the virtual network.
    #[tf(replace, canonical = str::to_lowercase)]
    pub virtual_network_resource_group: String,
    /// The virtual network.
    #[tf(replace, canonical = str::to_lowercase)]
    pub virtual_network: String,
    /// The names of its subnets to provision into.
    #[tf(check = check_names)]
    pub subnets: Vec<String>,
}

impl Place {
    pub async fn body(&self, is_update: bool, lookup: &Lookup<'_>) -> Result<Body> {
        let attr = Self::ATTR;
        let wanted = Wanted::new("Region", "region", [&self.region], attr.region)
            .known_as(|node| vec![&node.name, &node.id]);
        let region = lookup.one(Query::of_kind("", "Region"), wanted).await?.relative_path;

        let folder = format!("{region}/virtualprivatecloud.folder");
        let id = format!("{}/{}", self.virtual_network_resource_group, self.virtual_network);
        let wanted = Wanted::new(
            "VirtualPrivateCloud",
            "resource group and virtual network",
            [&id],
            attr.virtual_network,
        );
        let network = lookup
            .one(
                Query::of_kind(&folder, "VirtualPrivateCloud"),
                wanted.known_as(|node| vec![&node.id]),
            )
            .await?;
        let network = network.relative_path;

        // A create names the folder twice, as Citrix's own console does, and the subnets' paths echo that.
        let parent = if is_update { network.clone() } else { format!("{folder}/{network}") };
        let wanted = Wanted::new("Network", "subnet", &self.subnets, attr.subnets);
        let subnets =
            relative_paths(lookup.many(Query::of_kind(&parent, "Network"), wanted).await?);
        Ok(if is_update {
            body!("Subnets": subnets)
        } else {
            body!("Region": region, "VirtualNetwork": network, "Subnets": subnets)
        })
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        refresh_region(&mut self.region, &live.region);
        refresh_name(&mut self.virtual_network, &live.virtual_network.name);
        let (group, _) = live.virtual_network.id.split_once('/').unwrap_or_default();
        refresh_name(&mut self.virtual_network_resource_group, group);
        refresh_names(&mut self.subnets, &live.subnets, whole_name);
    }
}

impl Platform for Azure {
    const TYPE_NAME: &str = "citrix_azure_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &[CONNECTION];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_azure_hypervisor_resource_pool"];

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        Ok(self.tags.add_to(
            self.place.body(prior.is_some(), lookup).await?,
            prior.map(|prior| &prior.tags),
        ))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        self.place.refresh_from(live);
        self.tags.refresh_from(live);
    }
}
