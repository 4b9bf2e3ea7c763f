//! What users stored under a release opens whole in every later version.

use std::path::Path;

use anyhow::Result;
use interlock_services::kube::ControlPlane;
use interlock_services::released::{
    self, Case, OBJECTS, STATE, every_release_opens, items, read_json, text, write_json,
};
use interlock_test::{Cli, Workspace, both_clis};
use serde_json::{Value, json};

both_clis! {
    fn plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<Cluster>(cli)
    }
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    released::every_type_is_recorded::<Cluster>()
}

#[test]
#[ignore = "writes the fixtures of a new release"]
fn record() -> Result<()> {
    released::record::<Cluster>()
}

struct Cluster(ControlPlane);

fn collection(kind: &Value) -> String {
    format!("/api/v1/namespaces/default/{}s", text(kind).to_lowercase())
}

impl Case for Cluster {
    const NAME: &str = "kustomization";

    fn start(ws: &mut Workspace) -> Result<Self> {
        let plane = ControlPlane::start()?;
        ws.env("KUBECONFIG_PATH", plane.kubeconfig());
        Ok(Self(plane))
    }

    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        self.0.kubectl(&["create", "configmap", "imported", "--from-literal=colour=red"])?;
        ws.apply_with(&["-target=data.kustomization_overlay.generated"])?;
        ws.import("kustomization_resource.imported", "_/ConfigMap/default/imported")?;
        ws.apply()?;

        let state = ws.state()?;
        let mut objects = Vec::new();
        for address in state.strings("kustomization_resource.", "id")?.keys() {
            let identity = &state.instance(address)?["identity"];
            let path = format!("{}/{}", collection(&identity["kind"]), text(&identity["name"]));
            objects.push(self.0.api().get(&path)?);
        }
        write_json(&folder.join(OBJECTS), &objects.into())
    }

    fn restore(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        let mut state = ws.read(STATE)?;
        for recorded in items(&read_json(&folder.join(OBJECTS))?) {
            let metadata = &recorded["metadata"];
            let collection = collection(&recorded["kind"]);
            let mut object = recorded.clone();
            object["metadata"]["resourceVersion"] = Value::Null;
            let created = self.0.api().call("POST", &collection, &object)?;
            // The server gives the fields to whoever creates the object, and chooses its uid.
            let path = format!("{collection}/{}", text(&metadata["name"]));
            let owners = json!({"metadata": {"managedFields": metadata["managedFields"]}});
            let restored = self.0.api().call("PATCH", &path, &owners)?;
            assert_eq!(restored["metadata"]["managedFields"], metadata["managedFields"]);
            state = state.replace(text(&metadata["uid"]), text(&created["metadata"]["uid"]));
        }
        ws.write(STATE, state)
    }
}
