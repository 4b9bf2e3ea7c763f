//! The Tanzu Mission Control provider's rows, with self-managed sign-in. Upstream is
//! vmware/tanzu-mission-control, on the same simulator.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use interlock_sim::tmc::{CLASS, MANAGEMENT_CLUSTER, Mode, PROVISIONER, Tmc};
use interlock_sim::{ANY, Proxy};
use interlock_test::{Cli, Workspace};

use super::{Backend, Scenario, Work};

const CLUSTERS: usize = 40;

pub const SCENARIOS: &[Scenario] = &[
    // Longer than upstream's fixed sleeps of 35 s, so that the service sets the pace for both.
    row("apply 40 clusters at once, 45 s each", Work::Apply, || start(45)),
    row("no-change plan, 40 clusters at once", Work::NoChangePlan, || start(1)),
];

const fn row(title: &'static str, work: Work, start: fn() -> Result<Box<dyn Backend>>) -> Scenario {
    let (clis, resources, calls_per) = (&[Cli::Tofu], CLUSTERS, Some(("cluster", CLUSTERS)));
    Scenario { title, work, clis, resources, start, calls_per, rounds: 1, with_upstream: true }
}

fn start(create_seconds: u64) -> Result<Box<dyn Backend>> {
    let tmc = Tmc::start()?;
    tmc.configure(|settings| {
        settings.create_time = Duration::from_secs(create_seconds);
        // Nothing hints at the end of set-up, so both providers make their whole pause.
        settings.set_up_time = settings.create_time;
    });
    let proxy = Proxy::start(&[], tmc.addr())?;
    Ok(Box::new(Service { tmc, proxy, workspaces: Cell::new(0) }))
}

struct Service {
    tmc: Tmc,
    /// Refuses every host, so that nothing leaves loopback.
    proxy: Proxy,
    /// Numbers the workspaces, because they share one provisioner.
    workspaces: Cell<usize>,
}

impl Backend for Service {
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()> {
        let workspace = self.workspaces.replace(self.workspaces.get() + 1);
        ws.env("HTTPS_PROXY", self.proxy.url()).env("NO_PROXY", "127.0.0.1");
        ws.write("provider.tf", self.tmc.provider_block(Mode::SelfManaged))?;
        // `network` is given because upstream never stops planning to remove the server's default.
        ws.config(format!(
            r#"resource "tanzu-mission-control_tanzu_kubernetes_cluster" "c" {{
  count                   = {resources}
  name                    = "w{workspace}-${{count.index}}"
  management_cluster_name = "{MANAGEMENT_CLUSTER}"
  provisioner_name        = "{PROVISIONER}"
  spec {{
    topology {{
      version           = "v1.26.5+vmware.2-fips.1-tkg.1"
      cluster_class     = "{CLASS}"
      cluster_variables = jsonencode({{ vmClass = "best-effort-large", storageClass = "vsan" }})
      control_plane {{
        replicas = 1
      }}
      network {{
        pod_cidr_blocks     = ["172.20.0.0/16"]
        service_cidr_blocks = ["10.96.0.0/16"]
      }}
      nodepool {{
        name = "md-0"
        spec {{
          worker_class = "node-pool"
          replicas     = 2
        }}
      }}
    }}
  }}
}}
"#
        ))
    }

    fn name(&self) -> Option<&'static str> {
        Some("simulator")
    }

    fn flags(&self) -> &'static [&'static str] {
        &["-parallelism=40"]
    }

    fn is_slow(&self) -> bool {
        true
    }

    fn calls(&self) -> Result<Option<usize>> {
        Ok(Some(self.tmc.journal().count(ANY)))
    }

    fn sign_ins(&self) -> Option<usize> {
        Some(self.tmc.sign_ins())
    }

    fn connections(&self) -> Option<usize> {
        Some(self.tmc.journal().connections())
    }

    fn since_ready(&self) -> Result<Option<Duration>> {
        self.tmc.since_all_ready().map(Some)
    }
}
