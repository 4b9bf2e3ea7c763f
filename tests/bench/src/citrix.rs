//! The Citrix provider's rows. Upstream is citrix/citrix, on the same simulator.

use std::time::Duration;

use anyhow::Result;
use interlock_sim::citrix::{Citrix, Platform};
use interlock_sim::{ANY, Proxy};
use interlock_test::Workspace;

use super::figures::Metric;
use super::scenario::Start;
use super::{Backend, Scenario, Work};

const AZURE: &str = "apply 19 Azure pools on 19 networks";
const VSPHERE: &str = "apply 19 vSphere pools";

pub const SCENARIOS: &[Scenario] = &[
    short(AZURE, |scale| start(Platform::Azure, scale.of(19), 0)),
    short(VSPHERE, |scale| start(Platform::Vsphere, scale.of(19), 0)),
    Scenario {
        headline: Some("Citrix: apply 19 pools, 1 s jobs (simulated)"),
        ..Scenario::new("apply 19 Azure pools, one-second write jobs", Work::Apply, 19, |scale| {
            start(Platform::Azure, scale.of(19), 1)
        })
    },
    Scenario {
        resources: 21,
        ..short("apply a zone, a connection and 19 Azure pools", |_| start_empty())
    },
    tenfold("apply 190 Azure pools on 190 networks", AZURE, |scale| {
        start(Platform::Azure, scale.of(190), 0)
    }),
    tenfold("apply 190 vSphere pools", VSPHERE, |scale| start(Platform::Vsphere, scale.of(190), 0)),
];

const fn short(title: &'static str, start: Start) -> Scenario {
    Scenario { rounds: 3, meter_apart: true, ..Scenario::new(title, Work::Apply, 19, start) }
}

const fn tenfold(title: &'static str, usual: &'static str, start: Start) -> Scenario {
    Scenario { grows_from: Some(usual), ..Scenario::new(title, Work::Apply, 190, start) }
}

fn start(platform: Platform, networks: usize, job_seconds: u64) -> Result<Box<dyn Backend>> {
    let citrix = Citrix::start()?;
    citrix.configure(|settings| settings.write_job_time = Duration::from_secs(job_seconds));
    let connection = citrix.add_connection(platform, platform.name(), networks);
    let proxy = Proxy::start(&[], citrix.addr())?;
    Ok(Box::new(Site { citrix, proxy, platform, connection: Some(connection) }))
}

/// A site on which the configuration makes its own zone and Azure connection.
fn start_empty() -> Result<Box<dyn Backend>> {
    let citrix = Citrix::start()?;
    let proxy = Proxy::start(&[], citrix.addr())?;
    Ok(Box::new(Site { citrix, proxy, platform: Platform::Azure, connection: None }))
}

fn zone_and_connection(tenant: usize) -> String {
    let guid = "11111111-1111-1111-1111-111111111111";
    format!(
        "resource \"citrix_zone\" \"it\" {{\nname = \"w{tenant}\"\n}}\n\
         resource \"citrix_azure_hypervisor\" \"it\" {{\n\
         name = \"w{tenant}\"\nzone = citrix_zone.it.id\nsubscription_id = \"{guid}\"\n\
         active_directory_id = \"{guid}\"\napplication_id = \"{guid}\"\n\
         application_secret = \"fake-secret\"\n}}\n"
    )
}

struct Site {
    citrix: Citrix,
    /// Refuses every host: a release build of upstream asks the public registry for its version.
    proxy: Proxy,
    platform: Platform,
    /// The id of the connection, unless the configuration makes it.
    connection: Option<String>,
}

impl Site {
    /// How many of the configuration's resources are pools.
    fn pools(&self, resources: usize) -> usize {
        if self.connection.is_some() { resources } else { resources.saturating_sub(2) }
    }
}

impl Backend for Site {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        ws.env("HTTPS_PROXY", self.proxy.url()).env("NO_PROXY", "127.0.0.1");
        ws.write("provider.tf", self.citrix.provider_block())?;
        let (hosting, connection) = match &self.connection {
            Some(id) => (String::new(), format!("\"{id}\"")),
            None => (zone_and_connection(tenant), "citrix_azure_hypervisor.it.id".to_owned()),
        };
        let pools = (1..=self.pools(resources)).map(|n| {
            format!(
                "resource \"citrix_{}_hypervisor_resource_pool\" \"p{n}\" {{\n\
                 name = \"w{tenant}-{n}\"\nhypervisor = {connection}\n{}}}\n",
                self.platform.name(),
                self.platform.pool_arguments(n)
            )
        });
        ws.config(hosting + &pools.collect::<String>())
    }

    fn server(&self) -> Result<Option<String>> {
        Ok(Some("the simulator".into()))
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        let calls = self.citrix.journal().count(ANY);
        Ok(vec![(Metric::Calls, calls), (Metric::SignIns, self.citrix.sign_ins())])
    }

    fn calls_per(&self, resources: usize) -> Option<(&'static str, usize)> {
        Some(("pool", self.pools(resources).max(1)))
    }
}
