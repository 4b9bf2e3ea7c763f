//! The IPAM provider's rows. Upstream is agrrh/ipam.

use anyhow::Result;
use interlock_test::{Cli, Workspace};

use super::{Backend, Scale, Scenario, Work};

const USUAL: &str = "apply 1,000 allocations";

pub const SCENARIOS: &[Scenario] = &[
    plan("plan, 1 resource", Work::Plan, 1, 11),
    plan("no-change plan, 500 resources", Work::NoChangePlan, 500, 3),
    Scenario { rounds: 3, headline: Some("IPAM: apply 1,000 allocations"), ..apply(USUAL, 1_000) },
    Scenario {
        with_upstream: false,
        grows_from: Some(USUAL),
        ..apply("apply 10,000 allocations", 10_000)
    },
];

const fn plan(title: &'static str, work: Work, resources: usize, rounds: usize) -> Scenario {
    let plain = Scenario::new(title, work, resources, start);
    Scenario { clis: &Cli::ALL, rounds, meter_apart: true, with_floor: true, ..plain }
}

const fn apply(title: &'static str, allocations: usize) -> Scenario {
    Scenario { with_floor: true, ..Scenario::new(title, Work::Apply, 1 + allocations, start) }
}

fn start(_: Scale) -> Result<Box<dyn Backend>> {
    Ok(Box::new(LocalFile))
}

/// There is no server: each workspace has a store file.
struct LocalFile;

impl Backend for LocalFile {
    /// One pool, and allocations for the rest.
    fn configure(&self, ws: &mut Workspace, resources: usize, _tenant: usize) -> Result<()> {
        let mut config = String::from(r#"resource "ipam_pool" "main" { cidr = "10.0.0.0/8" }"#);
        if resources > 1 {
            config += &format!(
                r#"
            resource "ipam_allocation" "net" {{
              count   = {}
              pool_id = ipam_pool.main.id
              size    = 24
            }}"#,
                resources - 1
            );
        }
        ws.config(config)
    }
}
