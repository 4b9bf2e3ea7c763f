//! `citrix_daas_hypervisor_resource_pool`, the one type for three clouds that came before the others.

use std::collections::BTreeSet;

use interlock::{Attr, Computed, Error, Model, Plan, Result, Value, bail};

use super::parts::{check_names, region_key};
use super::{Body, Platform, aws, azure, gcp};
use crate::api::{LivePool, Lookup};

pub const TYPE_NAME: &str = "citrix_daas_hypervisor_resource_pool";

/// A resource pool on an Azure, AWS or Google Cloud connection, as citrix/citrix had it up to
/// v0.3.5. Only its name changes in place: changing another argument replaces the pool, and removing
/// one does nothing. A `moved` block turns it into the type of its platform.
#[derive(Clone, Default, Model)]
pub struct Daas {
    /// `AzureRM`, `AWS` or `GoogleCloudPlatform`.
    #[tf(stable)]
    hypervisor_connection_type: Computed<String>,
    /// The virtual network or VPC.
    #[tf(replace, canonical = str::to_lowercase)]
    virtual_network: String,
    /// The subnets to provision into: names, or on AWS CIDRs. A new pool needs them.
    #[tf(check = check_names, canonical = |names: &[String]| names.iter().map(|n| n.to_lowercase()).collect::<BTreeSet<_>>())]
    subnets: Option<Vec<String>>,
    /// Azure: the resource group of the virtual network.
    #[tf(canonical = str::to_lowercase)]
    virtual_network_resource_group: Option<String>,
    /// Azure and Google Cloud: the region.
    #[tf(canonical = region_key)]
    region: Option<String>,
    /// AWS: the availability zone.
    #[tf(canonical = str::to_lowercase)]
    availability_zone: Option<String>,
    /// Google Cloud: the project.
    #[tf(canonical = str::to_lowercase)]
    project_name: Option<String>,
    /// Google Cloud: whether the VPC is shared from a host project.
    shared_vpc: Option<bool>,
}

fn or_empty<T: Clone + Default>(value: &Option<T>) -> T {
    value.clone().unwrap_or_default()
}

impl Daas {
    fn azure(&self) -> azure::Place {
        azure::Place {
            region: or_empty(&self.region),
            virtual_network_resource_group: or_empty(&self.virtual_network_resource_group),
            virtual_network: self.virtual_network.clone(),
            subnets: or_empty(&self.subnets),
        }
    }

    fn aws(&self) -> aws::Place {
        let (availability_zone, subnets) =
            (or_empty(&self.availability_zone), or_empty(&self.subnets));
        aws::Place { vpc: self.virtual_network.clone(), availability_zone, subnets }
    }

    fn gcp(&self) -> gcp::Place {
        gcp::Place {
            project_name: or_empty(&self.project_name),
            region: or_empty(&self.region),
            vpc: self.virtual_network.clone(),
            shared_vpc: self.shared_vpc,
            subnets: or_empty(&self.subnets),
        }
    }
}

impl Platform for Daas {
    const TYPE_NAME: &str = TYPE_NAME;
    const CONNECTIONS: &[&str] = &[azure::CONNECTION, aws::CONNECTION, gcp::CONNECTION];

    fn plan_offline(plan: &mut Plan<Self>) -> Result<()> {
        fn replace_unless_removed<T>(plan: &mut Plan<Daas>, attr: Attr<Daas, T>) {
            if !plan.get(attr.clone()).is_null() {
                plan.replace(attr);
            }
        }
        let attr = Self::ATTR;
        for text in [
            attr.virtual_network_resource_group,
            attr.region,
            attr.availability_zone,
            attr.project_name,
        ] {
            replace_unless_removed(plan, text);
        }
        replace_unless_removed(plan, attr.subnets);
        gcp::plan_sharing(plan, || Self::ATTR.shared_vpc);
        Ok(())
    }

    async fn body(&self, prior: Option<&Self>, lookup: &Lookup<'_>) -> Result<Body> {
        if prior.is_some() {
            return Ok(Body::new());
        }
        let (attr, connection) = (Self::ATTR, lookup.hypervisor.connection_type.as_str());
        let needs = [
            (self.subnets.is_none(), attr.subnets.path()),
            (self.region.is_none() && connection != aws::CONNECTION, attr.region.path()),
            (
                self.virtual_network_resource_group.is_none() && connection == azure::CONNECTION,
                attr.virtual_network_resource_group.path(),
            ),
            (
                self.availability_zone.is_none() && connection == aws::CONNECTION,
                attr.availability_zone.path(),
            ),
            (
                self.project_name.is_none() && connection == gcp::CONNECTION,
                attr.project_name.path(),
            ),
        ];
        if let Some((_, path)) = needs.into_iter().find(|(is_missing, _)| *is_missing) {
            return Err(Error::new(format!(
                "A pool on a connection of type {connection} needs `{path}`"
            ))
            .at(path));
        }
        match connection {
            azure::CONNECTION => self.azure().body(false, lookup).await,
            aws::CONNECTION => self.aws().body(false, attr.virtual_network.path(), lookup).await,
            _ => self.gcp().body(false, attr.virtual_network.path(), lookup).await,
        }
    }

    fn refresh_from(&mut self, live: &LivePool) {
        // An argument that was removed stays null, or it would be a difference for ever.
        let is_import = self.virtual_network.is_empty();
        fn follow<T>(ours: &mut Option<T>, served: T, is_import: bool) {
            *ours = (is_import || ours.is_some()).then_some(served);
        }
        self.hypervisor_connection_type.set(&live.connection_type);
        let (network, subnets) = match live.connection_type.as_str() {
            azure::CONNECTION => {
                let mut place = self.azure();
                place.refresh_from(live);
                follow(&mut self.region, place.region, is_import);
                follow(
                    &mut self.virtual_network_resource_group,
                    place.virtual_network_resource_group,
                    is_import,
                );
                (place.virtual_network, place.subnets)
            }
            aws::CONNECTION => {
                let mut place = self.aws();
                place.refresh_from(live);
                follow(&mut self.availability_zone, place.availability_zone, is_import);
                (place.vpc, place.subnets)
            }
            _ => {
                let mut place = self.gcp();
                place.refresh_from(live);
                follow(&mut self.region, place.region, is_import);
                follow(&mut self.project_name, place.project_name, is_import);
                self.shared_vpc = place.shared_vpc;
                (place.vpc, place.subnets)
            }
        };
        self.virtual_network = network;
        follow(&mut self.subnets, subnets, is_import);
    }

    fn complete(&mut self, live: &LivePool) {
        self.hypervisor_connection_type.set(&live.connection_type);
    }
}

/// Turns the state of an earlier type into that of a current one, which serves `connections`.
pub fn move_state(state: &mut Value, connections: &[&str]) -> Result<()> {
    // The names in between had today's attributes, and no connection type.
    let Some(connection) = Daas::ATTR.hypervisor_connection_type.read(state).known() else {
        return Ok(());
    };
    if !connections.contains(&connection.as_str()) {
        bail!(
            "This pool is on a connection of type {connection}; move it to the pool type of that platform"
        );
    }
    state.insert("vpc", state.at(&Daas::ATTR.virtual_network.path()).clone());
    // What the configuration left out is null; the refresh that follows fills it in.
    for name in
        ["region", "virtual_network_resource_group", "availability_zone", "project_name", "subnets"]
    {
        if state.get(name).is_null() {
            state.insert(name, if name == "subnets" { Value::List(Vec::new()) } else { "".into() });
        }
    }
    Ok(())
}
