//! The Argo CD provider's rows. Upstream is argoproj-labs/argocd.

use std::cell::Cell;

use anyhow::Result;
use interlock_test::{Cli, Workspace};

use super::{Backend, Scenario, Work};
use crate::argocd::Server;

/// Each token has a role to itself. Ours gives the tokens of one role a second each, and that wait
/// would hide everything else.
const ROLES: usize = 5;

pub const SCENARIOS: &[Scenario] = &[
    plan("no-change plan, 3 resources", 3, 21),
    plan("no-change plan, 120 resources", 120, 7),
    plan("no-change plan, 1,200 resources", 1_200, 3),
    Scenario {
        title: "apply 20 projects and 100 tokens",
        work: Work::Apply,
        clis: &[Cli::Tofu],
        resources: 120,
        start,
        calls_per: Some(("token", 120 - projects(120))),
        rounds: 5,
        with_upstream: true,
    },
];

const fn plan(title: &'static str, resources: usize, rounds: usize) -> Scenario {
    let (work, clis) = (Work::NoChangePlan, &Cli::ALL);
    Scenario { title, work, clis, resources, start, calls_per: None, rounds, with_upstream: true }
}

/// The other resources are tokens.
const fn projects(resources: usize) -> usize {
    resources.div_ceil(1 + ROLES)
}

fn start() -> Result<Box<dyn Backend>> {
    Ok(Box::new(Shared { server: Server::start()?, workspaces: Cell::new(0) }))
}

struct Shared {
    server: Server,
    /// Numbers the workspaces, so that each has projects of its own.
    workspaces: Cell<usize>,
}

impl Backend for Shared {
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()> {
        let workspace = self.workspaces.replace(self.workspaces.get() + 1);
        let name = format!("w{workspace}-${{count.index}}");
        let projects = projects(resources);
        let tokens = resources - projects;
        ws.write("provider.tf", &self.server.provider_block)?;
        // A reference would make the CLI copy every project for every token.
        ws.config(format!(
            r#"
            resource "argocd_project" "team" {{
              count = {projects}
              metadata {{
                name      = "{name}"
                namespace = "argocd"
              }}
              spec {{
                source_repos = ["*"]
                destination {{
                  server    = "*"
                  namespace = "*"
                }}
                dynamic "role" {{
                  for_each = range({ROLES})
                  content {{
                    name     = "r${{role.value}}"
                    policies = ["p, proj:{name}:r${{role.value}}, applications, get, {name}/*, allow"]
                  }}
                }}
              }}
            }}
            resource "argocd_project_token" "robot" {{
              count      = {tokens}
              project    = "w{workspace}-${{floor(count.index / {ROLES})}}"
              depends_on = [argocd_project.team]
              role       = "r${{count.index % {ROLES}}}"
              expires_in = "24h"
            }}"#
        ))
    }

    fn name(&self) -> Option<&'static str> {
        Some(self.server.name())
    }

    fn calls(&self) -> Result<Option<usize>> {
        self.server.calls().map(Some)
    }

    fn bars_upstream(&self) -> Option<&'static str> {
        let reason = "the simulator has no gRPC; set ARGOCD_SERVER_BIN to use the real server";
        (!self.server.is_real()).then_some(reason)
    }
}
