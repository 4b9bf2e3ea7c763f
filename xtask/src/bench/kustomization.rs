//! The kustomization provider's rows. Upstream is kbst/kustomization.

use std::cell::OnceCell;
use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result, ensure};
use interlock_test::kustomize::{CORPUS, Corpus};
use interlock_test::{Cli, Output, Workspace};
use serde_json::json;

use super::{Backend, Scenario, Work, live_objects};
use crate::synthetic::{self, IMAGE};

const OVERLAYS: usize = 20;
const OBJECTS: usize = 50;
const TARGETS: usize = 20;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        title: "plan 20 overlays of 50 objects",
        work: Work::Plan,
        clis: &Cli::ALL,
        resources: 1,
        start,
        calls_per: None,
        rounds: 5,
        with_upstream: true,
    },
    live("no-change plan, 100 live objects", Work::NoChangePlan, 100, 5),
    live("no-change plan, 1,000 live objects", Work::NoChangePlan, 1_000, 3),
    live("no-change plan, 10,000 live objects", Work::NoChangePlan, 10_000, 1),
    live("apply 1,000 live objects", Work::Apply, 1_000, 3),
];

const fn live(title: &'static str, work: Work, resources: usize, rounds: usize) -> Scenario {
    let (start, calls_per) = (live_objects::start, Some(("resource", resources)));
    Scenario {
        title,
        work,
        clis: &Cli::ALL,
        resources,
        start,
        calls_per,
        rounds,
        with_upstream: true,
    }
}

fn start() -> Result<Box<dyn Backend>> {
    let corpus = Corpus::find()?;
    if corpus.is_none() {
        eprintln!("{CORPUS} is absent, so the plan has no corpus targets");
    }
    let cluster = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(Box::new(Builds { corpus, cluster, digest: OnceCell::new() }))
}

struct Builds {
    corpus: Option<Corpus>,
    /// Upstream demands a kubeconfig, though its data sources call no cluster.
    cluster: TcpListener,
    /// The hash of all builds in the first plan, which every later one must repeat.
    digest: OnceCell<String>,
}

impl Builds {
    /// Evenly spaced through the list, so that no repository stands for all.
    fn targets(&self) -> Vec<std::path::PathBuf> {
        let Some(Corpus { root, targets }) = &self.corpus else { return Vec::new() };
        let picked = (0..TARGETS).filter_map(|n| targets.get(n * targets.len() / TARGETS));
        picked.map(|target| root.join(target)).collect()
    }
}

impl Backend for Builds {
    fn configure(&self, ws: &mut Workspace, _resources: usize) -> Result<()> {
        synthetic::write(ws.dir(), OBJECTS)?;
        let server = format!("http://{}", self.cluster.local_addr()?);
        let kubeconfig = json!({
            "current-context": "idle",
            "contexts": [{"name": "idle", "context": {"cluster": "idle"}}],
            "clusters": [{"name": "idle", "cluster": {"server": server}}],
        });
        ws.write("kubeconfig", kubeconfig.to_string())?;
        let targets = json!(self.targets());
        ws.config(format!(
            r#"provider "kustomization" {{
  kubeconfig_path = "kubeconfig"
}}

data "kustomization_overlay" "tenant" {{
  count         = {OVERLAYS}
  resources     = ["overlay"]
  namespace     = "tenant-${{count.index}}"
  common_labels = {{ tenant = count.index }}
  images {{
    name    = "{IMAGE}"
    new_tag = "v${{count.index}}"
  }}
}}

data "kustomization_build" "real" {{
  for_each = toset({targets})
  path     = each.key
}}

resource "terraform_data" "digest" {{
  input = sha256(join("", concat(
    data.kustomization_overlay.tenant[*].id,
    [for built in data.kustomization_build.real : built.id],
  )))
}}
"#
        ))
    }

    fn name(&self) -> Option<&'static str> {
        Some(if self.corpus.is_some() { "and 20 corpus targets" } else { "no corpus" })
    }

    fn check(&self, plan: &Output) -> Result<()> {
        let line = plan.stdout.lines().find(|line| line.contains("+ input"));
        let digest = line.with_context(|| format!("no digest in {plan}"))?;
        let first = self.digest.get_or_init(|| digest.to_owned());
        ensure!(first == digest, "two plans built different objects");
        Ok(())
    }
}
