//! `citrix_gcp_hypervisor_resource_pool`.

use interlock::{Attr, Maybe, Model, Path, Plan, Result};

use super::parts::{
    Tags, check_names, refresh_name, refresh_names, refresh_region, region_key, relative_paths,
    whole_name, xd_paths,
};
use super::{Body, Platform, body, daas};
use crate::api::{LivePool, Lookup, Query, Wanted};

pub const CONNECTION: &str = "GoogleCloudPlatform";
const SHARED: &str = "sharedvirtualprivatecloud";

/// A resource pool on a Google Cloud connection: subnets of one VPC in one region.
#[derive(Clone, Default, Model)]
pub struct Gcp {
    #[tf(flatten)]
    place: Place,
    #[tf(flatten)]
    tags: Tags,
}

#[derive(Clone, Default, Model)]
pub struct Place {
    /// The project.
    #[tf(replace, canonical = str::to_lowercase)]
    pub project_name: String,
    /// The region.
    #[tf(replace, canonical = region_key)]
    pub region: String,
    /// The VPC's name.
    #[tf(replace, canonical = str::to_lowercase)]
    pub vpc: String,
    /// Whether the VPC is shared from a host project. A change from or to `true` replaces the
    /// pool, unless the argument is removed.
    pub shared_vpc: Option<bool>,
    /// The names of the subnets to provision into.
    #[tf(check = check_names)]
    pub subnets: Vec<String>,
}

/// Null and false both mean a VPC of the project's own.
pub fn plan_sharing<M: Model>(plan: &mut Plan<M>, attr: fn() -> Attr<M, bool>) {
    let was_shared = plan.get_prior(attr()) == Maybe::Known(true);
    if !plan.get(attr()).is_null() && plan.get(attr()) != Maybe::Known(was_shared) {
        plan.replace(attr());
    }
}

impl Place {
    pub async fn body(&self, is_update: bool, vpc_at: Path, lookup: &Lookup<'_>) -> Result<Body> {
        let project = format!("{}.project", self.project_name);
        let region = format!("{project}/{}.region", self.region);
        let kind = if self.shared_vpc == Some(true) { SHARED } else { "virtualprivatecloud" };
        let vpc = format!("{region}/{}.{kind}", self.vpc);
        let attr = Self::ATTR;
        let wanted = Wanted::new("Network", "subnet", &self.subnets, attr.subnets);
        match lookup.many(Query::of_kind(&vpc, "Network"), wanted).await {
            Ok(networks) if is_update => Ok(body!("Networks": relative_paths(networks))),
            Ok(networks) => Ok(
                body!("Region": region, "VirtualPrivateCloud": vpc, "Networks": xd_paths(networks)),
            ),
            Err(failure) => {
                let steps = vec![
                    (
                        Query::of_kind("", "Project"),
                        Wanted::new("Project", "project", [&self.project_name], attr.project_name),
                    ),
                    (
                        Query::of_kind(&project, "Region"),
                        Wanted::new("Region", "region", [&self.region], attr.region),
                    ),
                    (
                        Query::of_kind(&region, "VirtualPrivateCloud"),
                        Wanted::new("VirtualPrivateCloud", "VPC", [&self.vpc], vpc_at),
                    ),
                ];
                let failure = failure.hint("`shared_vpc` must be true for a VPC that is shared from a host project, and only then.");
                Err(lookup.explain(failure, steps).await)
            }
        }
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        refresh_name(&mut self.project_name, &live.project.name);
        refresh_region(&mut self.region, &live.region);
        refresh_name(&mut self.vpc, &live.virtual_private_cloud.name);
        refresh_names(&mut self.subnets, &live.networks, whole_name);
        if live.virtual_private_cloud.object_type_name.eq_ignore_ascii_case(SHARED) {
            self.shared_vpc = Some(true);
        }
    }
}

impl Platform for Gcp {
    const TYPE_NAME: &str = "citrix_gcp_hypervisor_resource_pool";
    const CONNECTIONS: &[&str] = &[CONNECTION];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_gcp_hypervisor_resource_pool"];

    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        plan.with_part(|place| plan_sharing(place, || Place::ATTR.shared_vpc));
        Ok(())
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        let shared_vpc = self.place.shared_vpc.or(prior.and_then(|prior| prior.place.shared_vpc));
        let place = Place { shared_vpc, ..self.place.clone() };
        let body = place.body(prior.is_some(), Place::ATTR.vpc.path(), lookup).await?;
        Ok(self.tags.add_to(body, prior.map(|prior| &prior.tags)))
    }

    fn refresh_from(&mut self, live: &LivePool) {
        self.place.refresh_from(live);
        self.tags.refresh_from(live);
    }
}
