//! The kustomization provider's rows. Upstream is kbst/kustomization.

use std::cell::OnceCell;
use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result, ensure};
use interlock_services::kustomize::Corpus;
use interlock_test::{Cli, Output, Workspace};
use serde_json::json;

use super::{Backend, Scale, Scenario, Work, live_objects, stack};
use crate::synthetic::{self, IMAGE};

const OVERLAYS: usize = 20;
const OBJECTS: usize = 50;
const TARGETS: usize = 20;

pub const BUILDS: &str = "plan 20 overlays of 50 objects";
const USUAL: &str = "no-change plan, 1,000 live objects";
const STACK: &str = "no-change plan, a stack of 1,000 objects";

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        clis: &[Cli::Terraform],
        rounds: 3,
        headline: Some("Kustomization: plan 20 overlays, 20 corpus targets"),
        ..Scenario::new(BUILDS, Work::Plan, 1, start)
    },
    Scenario { headline: Some("Kustomization: plan 1,000 live objects"), ..plan(USUAL, 1_000) },
    Scenario {
        with_upstream: false,
        grows_from: Some(USUAL),
        ..plan("no-change plan, 10,000 live objects", 10_000)
    },
    Scenario::new("apply 1,000 live objects", Work::Apply, 1_000, live_objects::start),
    Scenario { rounds: 3, ..stack_plan(STACK, 1_000) },
    Scenario {
        grows_from: Some(STACK),
        ..stack_plan("no-change plan, a stack of 10,000 objects", 10_000)
    },
    Scenario {
        with_upstream: false,
        ..Scenario::new("apply a stack of 1,000 objects", Work::Apply, 1_000, stack::start)
    },
];

/// Upstream has no stack. Its figures for the same objects are in the rows of live objects.
const fn stack_plan(title: &'static str, objects: usize) -> Scenario {
    Scenario { with_upstream: false, start: stack::start, ..plan(title, objects) }
}

const fn plan(title: &'static str, objects: usize) -> Scenario {
    let plain = Scenario::new(title, Work::NoChangePlan, objects, live_objects::start);
    Scenario { clis: &[Cli::Terraform], ..plain }
}

fn start(scale: Scale) -> Result<Box<dyn Backend>> {
    let cluster = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(Box::new(Builds { scale, corpus: Corpus::find()?, cluster, digest: OnceCell::new() }))
}

struct Builds {
    scale: Scale,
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
        let count = self.scale.of(TARGETS);
        let picked = (0..count).filter_map(|n| targets.get(n * targets.len() / count));
        picked.map(|target| root.join(target)).collect()
    }
}

impl Backend for Builds {
    fn configure(&self, ws: &mut Workspace, _resources: usize, _tenant: usize) -> Result<()> {
        synthetic::write(ws.dir(), OBJECTS)?;
        let server = format!("http://{}", self.cluster.local_addr()?);
        let kubeconfig = json!({
            "current-context": "idle",
            "contexts": [{"name": "idle", "context": {"cluster": "idle"}}],
            "clusters": [{"name": "idle", "cluster": {"server": server}}],
        });
        ws.write("kubeconfig", kubeconfig.to_string())?;
        let (overlays, targets) = (self.scale.of(OVERLAYS), json!(self.targets()));
        ws.config(format!(
            r#"provider "kustomization" {{
  kubeconfig_path = "kubeconfig"
}}

data "kustomization_overlay" "tenant" {{
  count         = {overlays}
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

    fn detail(&self) -> Option<String> {
        Some(format!("plus {} corpus targets", self.targets().len()))
    }

    fn check(&self, plan: &Output) -> Result<()> {
        let line = plan.stdout.lines().find(|line| line.contains("+ input"));
        let digest = line.with_context(|| format!("no digest in {plan}"))?;
        let first = self.digest.get_or_init(|| digest.to_owned());
        ensure!(first == digest, "two plans built different objects");
        Ok(())
    }
}
