//! The overlays of `live_objects`, all in one `kustomization_stack`.

use anyhow::Result;
use interlock_test::Workspace;
use serde_json::json;

use super::figures::Metric;
use super::live_objects::{Cluster, OBJECTS};
use super::{Backend, Scale};

struct Stack(Cluster);

pub fn start(_: Scale) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Stack(Cluster::start()?)))
}

impl Backend for Stack {
    fn configure(&self, ws: &mut Workspace, objects: usize, tenant: usize) -> Result<()> {
        let provider = self.0.write_base(ws)?;
        ws.write("tenant/namespace.yaml", ws.read("namespace.yaml")?)?;
        let patch = json!({"patch": ws.read("headless.yaml")?, "target": {"kind": "Service"}});
        let base = json!({"resources": ["namespace.yaml", "../base"], "patches": [patch]});
        ws.write("tenant/kustomization.yaml", base.to_string())?;
        let namespaces = Vec::from_iter((0..objects / OBJECTS).map(|n| format!("w{tenant}-{n}")));
        for namespace in &namespaces {
            let overlay = json!({"resources": ["../../tenant"], "namespace": namespace});
            ws.write(format!("all/{namespace}/kustomization.yaml"), overlay.to_string())?;
        }
        ws.write("all/kustomization.yaml", json!({"resources": namespaces}).to_string())?;
        ws.config(format!(
            r#"{provider}
            resource "kustomization_stack" "all" {{
              name = "w{tenant}"
              path = "all"
            }}"#
        ))
    }

    fn fit(&self, wanted: usize) -> usize {
        self.0.fit(wanted)
    }

    fn instances(&self, _objects: usize) -> usize {
        1
    }

    fn server(&self) -> Result<Option<String>> {
        self.0.server()
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        self.0.counters()
    }

    fn calls_per(&self, objects: usize) -> Option<(&'static str, usize)> {
        self.0.calls_per(objects)
    }
}
