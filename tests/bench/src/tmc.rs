//! The Tanzu Mission Control provider's rows, with self-managed sign-in. Upstream is
//! vmware/tanzu-mission-control, on the same simulator.

use std::time::Duration;

use anyhow::Result;
use interlock_sim::tmc::{CLASS, MANAGEMENT_CLUSTER, Mode, PROVISIONER, Tmc};
use interlock_sim::{ANY, Proxy};
use interlock_test::Workspace;

use super::figures::Metric;
use super::{Backend, Scenario, Work};

/// A workspace, a namespace and three access policies.
const PER_TEAM: usize = 5;
const USUAL: &str = "no-change plan, 40 clusters";

pub const SCENARIOS: &[Scenario] = &[
    // Longer than upstream's fixed sleeps of 35 s, so that the service sets the pace for both.
    Scenario {
        headline: Some("TMC: apply 40 clusters (simulated)"),
        ..Scenario::new("apply 40 clusters at once, 45 s each", Work::Apply, 40, |scale| {
            start(scale.of(45))
        })
    },
    Scenario { rounds: 3, ..plan(USUAL, 40) },
    Scenario {
        with_upstream: false,
        grows_from: Some(USUAL),
        ..plan("no-change plan, 400 clusters", 400)
    },
    Scenario {
        rounds: 3,
        ..Scenario::new(
            "apply 200 workspaces, namespaces and access policies",
            Work::Apply,
            200,
            |_| start_teams(),
        )
    },
];

const fn plan(title: &'static str, clusters: usize) -> Scenario {
    Scenario::new(title, Work::NoChangePlan, clusters, |_| start(1))
}

fn start(create_seconds: usize) -> Result<Box<dyn Backend>> {
    let tmc = Tmc::start()?;
    tmc.configure(|settings| {
        settings.create_time = Duration::from_secs(create_seconds as u64);
        // Nothing hints at the end of set-up, so both providers make their whole pause.
        settings.set_up_time = settings.create_time;
    });
    let proxy = Proxy::start(&[], tmc.addr())?;
    Ok(Box::new(Service { tmc, proxy }))
}

struct Service {
    tmc: Tmc,
    /// Refuses every host, so that nothing leaves loopback.
    proxy: Proxy,
}

impl Service {
    fn connect(&self, ws: &mut Workspace) -> Result<()> {
        ws.env("HTTPS_PROXY", self.proxy.url()).env("NO_PROXY", "127.0.0.1");
        ws.write("provider.tf", self.tmc.provider_block(Mode::SelfManaged))
    }
}

impl Backend for Service {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        self.connect(ws)?;
        // `network` is given because upstream never stops planning to remove the server's default.
        ws.config(format!(
            r#"resource "tanzu-mission-control_tanzu_kubernetes_cluster" "c" {{
  count                   = {resources}
  name                    = "w{tenant}-${{count.index}}"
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

    /// Wider than the timed runs, since a create mostly waits.
    fn populate(&self, ws: &Workspace) -> Result<()> {
        ws.apply_with(&["-parallelism=100"]).map(drop)
    }

    fn server(&self) -> Result<Option<String>> {
        Ok(Some("the simulator".into()))
    }

    fn flags(&self) -> &'static [&'static str] {
        &["-parallelism=40"]
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        let journal = self.tmc.journal();
        Ok(vec![
            (Metric::Calls, journal.count(ANY)),
            (Metric::SignIns, self.tmc.sign_ins()),
            (Metric::Connections, journal.connections()),
        ])
    }

    fn calls_per(&self, resources: usize) -> Option<(&'static str, usize)> {
        Some(("cluster", resources))
    }

    fn since_ready(&self) -> Result<Option<Duration>> {
        self.tmc.since_all_ready().map(Some)
    }
}

fn start_teams() -> Result<Box<dyn Backend>> {
    let tmc = Tmc::start()?;
    let proxy = Proxy::start(&[], tmc.addr())?;
    Ok(Box::new(Teams(Service { tmc, proxy })))
}

/// Each team has a workspace, a namespace in it, and a resource for each of three roles on it.
struct Teams(Service);

impl Backend for Teams {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        self.0.connect(ws)?;
        let teams = resources / PER_TEAM;
        ws.config(format!(
            r#"resource "tanzu-mission-control_workspace" "w" {{
  count = {teams}
  name  = "w{tenant}-${{count.index}}"
}}

resource "tanzu-mission-control_namespace" "n" {{
  count        = {teams}
  name         = "w{tenant}-${{count.index}}"
  cluster_name = "edge"
  spec {{
    workspace_name = tanzu-mission-control_workspace.w[count.index].name
  }}
}}

resource "tanzu-mission-control_iam_policy" "p" {{
  count = {teams} * 3
  scope {{
    workspace {{
      name = tanzu-mission-control_workspace.w[floor(count.index / 3)].name
    }}
  }}
  role_bindings {{
    role = element(["workspace.admin", "workspace.edit", "workspace.view"], count.index)
    subjects {{
      name = "group-${{count.index}}"
      kind = "GROUP"
    }}
  }}
}}
"#
        ))
    }

    fn fit(&self, wanted: usize) -> usize {
        wanted.next_multiple_of(PER_TEAM)
    }

    fn server(&self) -> Result<Option<String>> {
        self.0.server()
    }

    fn flags(&self) -> &'static [&'static str] {
        self.0.flags()
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        self.0.counters()
    }

    fn calls_per(&self, resources: usize) -> Option<(&'static str, usize)> {
        Some(("resource", resources))
    }
}
