//! Many overlays built at once, the case that crashed kbst/kustomization.

use anyhow::{Context, Result, ensure};
use interlock_test::Workspace;
use serde_json::Value;

use super::step;
use crate::synthetic::{self, IMAGE};

const OVERLAYS: usize = 50;
const OBJECTS: usize = 30;

pub fn run(ws: &mut Workspace) -> Result<()> {
    synthetic::write(ws.dir(), OBJECTS)?;
    let config = format!(
        r#"data "kustomization_overlay" "tenant" {{
  for_each = toset([for i in range({OVERLAYS}) : format("tenant-%02d", i)])

  resources = ["base"] # {OBJECTS} objects
  namespace = each.key

  images {{
    name    = "{IMAGE}"
    new_tag = each.key
  }}
}}

output "objects" {{
  value = sum([for tenant in data.kustomization_overlay.tenant : length(tenant.ids)])
}}
"#
    );
    println!("{config}");
    ws.config(config)?;
    step(ws, &["apply", "-auto-approve", "-parallelism=50"], "objects = ")?;

    let state = ws.state()?;
    for index in 0..OVERLAYS {
        let tenant = format!("tenant-{index:02}");
        let address = format!("data.kustomization_overlay.tenant[{tenant:?}]");
        let manifests =
            state.attributes(&address)?["manifests"].as_object().context("no manifests")?;
        ensure!(manifests.len() == OBJECTS, "{tenant} has {} objects", manifests.len());
        for (id, manifest) in manifests {
            let object: Value = serde_json::from_str(manifest.as_str().unwrap_or_default())?;
            let image = object.pointer("/spec/template/spec/containers/0/image");
            let is_own = object["metadata"]["namespace"] == tenant.as_str()
                && image.is_none_or(|image| *image == format!("{IMAGE}:{tenant}"));
            ensure!(is_own, "{id} of {tenant} is {object}");
            if index == 0 && id.contains("shop-00000") {
                println!("  {id}");
            }
        }
    }
    println!("  ...\nEach of the {OVERLAYS} overlays has its own namespace and image tag.\n");
    step(ws, &["plan", "-parallelism=50"], "No changes.")
}
