//! `citrix_aws_hypervisor_resource_pool` and its twin for Amazon WorkSpaces Core.

use interlock::{Model, Path, Result};

use super::parts::{Tags, check_names, refresh_name, refresh_names, relative_paths, xd_paths};
use super::{Body, Platform, body, daas};
use crate::api::{LivePool, Lookup, Node, Query, Wanted};

pub const CONNECTION: &str = "AWS";

/// A resource pool on an AWS connection: subnets of one availability zone of a VPC.
#[derive(Clone, Default, Model)]
pub struct Aws {
    #[tf(flatten)]
    place: Place,
    #[tf(flatten)]
    tags: Tags,
}

/// A resource pool on an Amazon WorkSpaces Core connection: subnets of one availability zone of a VPC.
#[derive(Clone, Default, Model)]
pub struct WorkSpaces {
    #[tf(flatten)]
    pool: Aws,
}

#[derive(Clone, Default, Model)]
pub struct Place {
    /// The VPC's name.
    #[tf(replace, canonical = str::to_lowercase)]
    pub vpc: String,
    /// The availability zone.
    #[tf(replace, canonical = str::to_lowercase)]
    pub availability_zone: String,
    /// The CIDRs of the subnets to provision into.
    #[tf(check = check_names)]
    pub subnets: Vec<String>,
}

/// The service follows a name with the VPC's id: `10.0.1.0/24 (vpc-0abc)`.
fn short_name(node: &Node) -> &str {
    node.name.split(' ').next().unwrap_or_default()
}

impl Place {
    pub async fn body(&self, is_update: bool, vpc_at: Path, lookup: &Lookup<'_>) -> Result<Body> {
        let vpc = format!("{}.virtualprivatecloud", self.vpc);
        let zone = format!("{vpc}/{}.availabilityzone", self.availability_zone);
        let wanted = Wanted::new("Network", "subnet", &self.subnets, Self::ATTR.subnets)
            .known_as(|node| vec![short_name(node)]);
        let networks = match lookup.many(Query::of_kind(&zone, "Network"), wanted).await {
            Ok(networks) => networks,
            Err(failure) => {
                let zones = Wanted::new(
                    "AvailabilityZone",
                    "availability zone",
                    [&self.availability_zone],
                    Self::ATTR.availability_zone,
                );
                let steps = vec![
                    (
                        Query::of_kind("", "VirtualPrivateCloud"),
                        Wanted::new("VirtualPrivateCloud", "VPC", [&self.vpc], vpc_at),
                    ),
                    (
                        Query::of_kind(&vpc, "AvailabilityZone"),
                        zones.known_as(|node| vec![short_name(node)]),
                    ),
                ];
                return Err(lookup.explain(failure, steps).await);
            }
        };
        let networks = if lookup.hypervisor.connection_type == CONNECTION {
            xd_paths(networks)
        } else {
            relative_paths(networks)
        };
        Ok(if is_update {
            body!("Networks": networks)
        } else {
            body!("VirtualPrivateCloud": vpc, "AvailabilityZone": zone, "Networks": networks)
        })
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        refresh_name(&mut self.vpc, &live.virtual_private_cloud.name);
        refresh_name(&mut self.availability_zone, short_name(&live.availability_zone));
        refresh_names(&mut self.subnets, &live.networks, short_name);
    }
}

impl Platform for Aws {
    const TYPE_NAME: &str = "citrix_aws_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &[CONNECTION];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_aws_hypervisor_resource_pool"];

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let body = self.place.body(prior.is_some(), Place::ATTR.vpc.path(), lookup).await?;
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        self.place.refresh_from(live);
        self.tags.refresh_from(live);
    }
}

impl Platform for WorkSpaces {
    const TYPE_NAME: &str = "citrix_amazon_workspaces_core_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &["AmazonWorkSpacesCore"];

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        self.pool.body(prior.map(|prior| &prior.pool), lookup).await
    }

    fn refresh_from(&mut self, live: &LivePool) {
        self.pool.refresh_from(live);
    }
}
