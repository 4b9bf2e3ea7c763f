//! The Citrix provider's rows. Upstream is citrix/citrix, on the same simulator.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use interlock_sim::citrix::{Citrix, Platform};
use interlock_sim::{ANY, Proxy};
use interlock_test::{Cli, Workspace};

use super::{Backend, Scenario, Work};

pub const SCENARIOS: &[Scenario] = &[
    apply("apply 19 Azure pools on 19 networks", 19, 7, || start(Platform::Azure, 19, 0)),
    apply("apply 19 vSphere pools", 19, 7, || start(Platform::Vsphere, 19, 0)),
    apply("apply 19 Azure pools, one-second write jobs", 19, 3, || start(Platform::Azure, 19, 1)),
    apply("apply 190 Azure pools on 190 networks", 190, 3, || start(Platform::Azure, 190, 0)),
    apply("apply 190 vSphere pools", 190, 3, || start(Platform::Vsphere, 190, 0)),
];

const fn apply(
    title: &'static str,
    resources: usize,
    rounds: usize,
    start: fn() -> Result<Box<dyn Backend>>,
) -> Scenario {
    let (work, clis, calls_per) = (Work::Apply, &[Cli::Tofu], Some(("pool", resources)));
    Scenario { title, work, clis, resources, start, calls_per, rounds, with_upstream: true }
}

fn start(platform: Platform, networks: usize, job_seconds: u64) -> Result<Box<dyn Backend>> {
    let citrix = Citrix::start()?;
    citrix.configure(|settings| settings.write_job_time = Duration::from_secs(job_seconds));
    let connection = citrix.add_connection(platform, platform.name(), networks);
    let proxy = Proxy::start(&[], citrix.addr())?;
    Ok(Box::new(Site { citrix, proxy, platform, connection, workspaces: Cell::new(0) }))
}

struct Site {
    citrix: Citrix,
    /// Refuses every host: a release build of upstream asks the public registry for its version.
    proxy: Proxy,
    platform: Platform,
    connection: String,
    /// Numbers the workspaces, because a pool's name is unique in the whole site.
    workspaces: Cell<usize>,
}

impl Backend for Site {
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()> {
        let workspace = self.workspaces.replace(self.workspaces.get() + 1);
        ws.env("HTTPS_PROXY", self.proxy.url()).env("NO_PROXY", "127.0.0.1");
        ws.write("provider.tf", self.citrix.provider_block())?;
        let pools = (1..=resources).map(|n| {
            format!(
                "resource \"citrix_{}_hypervisor_resource_pool\" \"p{n}\" {{\n\
                 name = \"w{workspace}-{n}\"\nhypervisor = \"{}\"\n{}}}\n",
                self.platform.name(),
                self.connection,
                self.platform.pool_arguments(n)
            )
        });
        ws.config(pools.collect::<String>())
    }

    fn name(&self) -> Option<&'static str> {
        Some("simulator")
    }

    fn calls(&self) -> Result<Option<usize>> {
        Ok(Some(self.citrix.journal().count(ANY)))
    }

    fn sign_ins(&self) -> Option<usize> {
        Some(self.citrix.sign_ins())
    }
}
