//! `kustomization_stack` on a real control plane.

mod changes;
mod corpus;
mod failures;
mod holders;
mod inputs;
mod waits;

use super::relay::is_write;
use super::*;

const PART_OF: &str = "applyset.kubernetes.io/part-of";
const STACK: &str = "kustomization_stack.a";

impl Site {
    /// Adds or rewrites the stack `label`, whose build is a folder of that name with `objects`.
    fn stack(&self, label: &str, objects: &[&Value], arguments: &str) -> Result<()> {
        let documents = objects.iter().map(|object| format!("{}\n", self.placed(object)));
        self.ws.write(format!("{label}/objects.yaml"), Vec::from_iter(documents).join("---\n"))?;
        self.ws.write(format!("{label}/kustomization.yaml"), "resources: [objects.yaml]")?;
        self.stack_of(label, &format!("path = {label:?}; {arguments}"))
    }

    fn stack_of(&self, label: &str, arguments: &str) -> Result<()> {
        let place = format!("name = {label:?}; inventory_namespace = {:?}", self.namespace);
        let hcl = interlock_test::hcl::resource(
            "kustomization_stack",
            label,
            &format!("{place}; {arguments}"),
        );
        self.ws.write(format!("{label}.tf"), hcl)
    }

    fn id(&self, object: &Value) -> String {
        let object = self.placed(object);
        let group = text(&object["apiVersion"]).split_once('/').map_or("_", |(group, _)| group);
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("_");
        [group, text(&object["kind"]), namespace, text(&object["metadata"]["name"])].join("/")
    }

    fn live_uid(&self, object: &Value) -> Result<Value> {
        Ok(self.live(object)?["metadata"]["uid"].take())
    }

    /// The ids of the objects that the state of the stack `a` has.
    fn recorded(&self) -> Result<Vec<String>> {
        let state = self.ws.state()?;
        Ok(state.attributes(STACK)?["objects"]
            .as_object()
            .context("no objects")?
            .keys()
            .cloned()
            .collect())
    }

    /// The plan as a person sees it.
    fn shown_plan(&self) -> Result<String> {
        Ok(self.ws.run(&["plan"])?.stdout)
    }
}

fn settings(name: &str, value: &str) -> Value {
    config_map(name, json!({"key": value}))
}

fn secret(name: &str, values: Value) -> Value {
    new("v1", "Secret", name, json!({"stringData": values}))
}

fn inventory(label: &str) -> Value {
    config_map(&format!("kustomization-stack-{label}"), json!({}))
}

/// The last part of the path of each write since the last call.
fn written(relay: &Relay) -> Vec<String> {
    let requests = relay.take().into_iter().filter(|request| is_write(request));
    let name = |request: String| request.split('?').next()?.rsplit('/').next().map(str::to_owned);
    requests.filter_map(name).collect()
}
