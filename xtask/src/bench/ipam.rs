//! The IPAM provider's rows. Upstream is agrrh/ipam.

use anyhow::Result;
use interlock_test::{Cli, Workspace};

use super::{Backend, Scenario, Work};

// Terraform rewrites its state after every resource, which drowns the provider's share of an
// apply, so applies run under OpenTofu alone.
pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        title: "plan, 1 resource",
        work: Work::Plan,
        clis: &Cli::ALL,
        resources: 1,
        start,
        calls_per: None,
        rounds: 21,
        with_upstream: true,
    },
    Scenario {
        title: "no-change plan, 500 resources",
        work: Work::NoChangePlan,
        clis: &Cli::ALL,
        resources: 500,
        start,
        calls_per: None,
        rounds: 7,
        with_upstream: true,
    },
    Scenario {
        title: "apply 1,000 allocations",
        work: Work::Apply,
        clis: &[Cli::Tofu],
        resources: 1_001,
        start,
        calls_per: None,
        rounds: 5,
        with_upstream: true,
    },
    Scenario {
        title: "apply 10,000 allocations",
        work: Work::Apply,
        clis: &[Cli::Tofu],
        resources: 10_001,
        start,
        calls_per: None,
        rounds: 3,
        with_upstream: false,
    },
];

fn start() -> Result<Box<dyn Backend>> {
    Ok(Box::new(LocalFile))
}

/// There is no server: each workspace has a store file.
struct LocalFile;

impl Backend for LocalFile {
    /// One pool, and allocations for the rest.
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()> {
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
