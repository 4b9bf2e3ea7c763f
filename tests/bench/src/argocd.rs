//! The Argo CD provider's rows. Upstream is argoproj-labs/argocd.

use anyhow::Result;
use interlock_support::argocd::Server;
use interlock_test::Workspace;

use super::figures::Metric;
use super::{Backend, Scale, Scenario, Work, provenance};

/// Each token has a role to itself. Ours gives the tokens of one role a second each, and that wait
/// would hide everything else.
const ROLES: usize = 5;

const USUAL: &str = "no-change plan, 120 resources";
const APPLICATIONS: &str = "no-change plan, 100 applications";

pub const SCENARIOS: &[Scenario] = &[
    Scenario { rounds: 5, meter_apart: true, ..plan("no-change plan, 3 resources", 3) },
    Scenario {
        rounds: 3,
        meter_apart: true,
        headline: Some("Argo CD: plan 120 projects and tokens"),
        ..plan(USUAL, 120)
    },
    Scenario { grows_from: Some(USUAL), ..plan("no-change plan, 1,200 resources", 1_200) },
    Scenario::new("apply 20 projects and 100 tokens", Work::Apply, 120, start),
    Scenario { rounds: 3, ..Scenario::new(APPLICATIONS, Work::NoChangePlan, 100, applications) },
    Scenario {
        grows_from: Some(APPLICATIONS),
        ..Scenario::new(
            "no-change plan, 1,000 applications",
            Work::NoChangePlan,
            1_000,
            applications,
        )
    },
    Scenario {
        rounds: 3,
        ..Scenario::new("apply 100 applications", Work::Apply, 100, applications)
    },
];

const fn plan(title: &'static str, resources: usize) -> Scenario {
    Scenario::new(title, Work::NoChangePlan, resources, start)
}

/// The other resources are tokens.
const fn projects(resources: usize) -> usize {
    resources.div_ceil(1 + ROLES)
}

fn start(_: Scale) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Server::start()?))
}

impl Backend for Server {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        let name = format!("w{tenant}-${{count.index}}");
        let projects = projects(resources);
        let tokens = resources - projects;
        ws.write("provider.tf", &self.provider_block)?;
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
              project    = "w{tenant}-${{floor(count.index / {ROLES})}}"
              depends_on = [argocd_project.team]
              role       = "r${{count.index % {ROLES}}}"
              expires_in = "24h"
            }}"#
        ))
    }

    /// A project and a token at least.
    fn fit(&self, wanted: usize) -> usize {
        wanted.max(2)
    }

    fn server(&self) -> Result<Option<String>> {
        Ok(Some(match interlock_services::argocd::binary()? {
            Some(binary) => format!("the server {}", provenance::go_program(&binary)?),
            None => "the simulator".into(),
        }))
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        Ok(vec![(Metric::Calls, self.calls()?)])
    }

    fn calls_per(&self, resources: usize) -> Option<(&'static str, usize)> {
        Some(("token", resources - projects(resources)))
    }
}

/// No repo server or controller runs, so nothing is rendered or synced.
struct Applications(Server);

fn applications(_: Scale) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Applications(Server::start()?)))
}

impl Backend for Applications {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        ws.write("provider.tf", &self.0.provider_block)?;
        ws.config(format!(
            r#"
            resource "argocd_application" "shop" {{
              count    = {resources}
              validate = false
              metadata {{
                name      = "w{tenant}-${{count.index}}"
                namespace = "argocd"
                labels    = {{ team = "web" }}
              }}
              spec {{
                destination {{
                  name      = "local"
                  namespace = "shop-${{count.index}}"
                }}
                source {{
                  repo_url        = "http://127.0.0.1:1/shop.git"
                  path            = "chart"
                  target_revision = "main"
                  helm {{
                    value_files = ["live.yaml"]
                    parameter {{
                      name  = "replicas"
                      value = "2"
                    }}
                  }}
                }}
                sync_policy {{
                  sync_options = ["CreateNamespace=true"]
                }}
              }}
            }}"#
        ))
    }

    fn server(&self) -> Result<Option<String>> {
        self.0.server()
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        self.0.counters()
    }
}
