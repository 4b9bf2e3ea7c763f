//! `kustomization_resource` on a real control plane.

mod adoption;
mod bad_input;
mod changes;
mod connection;
mod data_loss;
mod drift;
mod faults;
mod kinds;
mod kubeconfigs;
mod objects;
mod overlays;
mod plans;
mod proxies;
mod query;
mod redaction;
mod relay;
mod removals;
mod replacement;
mod restart;
mod secrets;
mod stack;
mod waiting;

use std::sync::{Arc, Weak};

use interlock_services::kube::ControlPlane;
use interlock_sim::Fault;
use interlock_test::{Output, Plan, poll_until};
use parking_lot::Mutex;

use self::objects::*;
use self::relay::{Relay, refuse};
use super::*;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const GZIP: &str = "kustomization.kubestack.com/last-applied-config-gzip";

/// The control plane of the tests that are running now. Each keeps to names of its own.
fn shared_plane() -> Result<Arc<ControlPlane>> {
    static RUNNING: Mutex<Weak<ControlPlane>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock();
    let plane = running.upgrade().map_or_else(|| ControlPlane::start().map(Arc::new), Ok)?;
    *running = Arc::downgrade(&plane);
    Ok(plane)
}

/// A workspace, and a namespace for its objects. An object's name is its resource's label too.
struct Site {
    ws: Workspace,
    plane: Arc<ControlPlane>,
    namespace: &'static str,
}

impl Site {
    fn new(namespace: &'static str) -> Result<Self> {
        Self::on(shared_plane()?, Cli::Terraform, namespace)
    }

    fn on(plane: Arc<ControlPlane>, cli: Cli, namespace: &'static str) -> Result<Self> {
        let mut ws = interlock_services::workspace(cli, &[PROVIDER])?;
        ws.env("KUBECONFIG_PATH", plane.kubeconfig());
        let site = Self { ws, plane, namespace };
        site.create(&new("v1", "Namespace", namespace, json!({})))?;
        Ok(site)
    }

    fn kubeconfig(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.plane.kubeconfig())?)?)
    }

    fn token(&self) -> Result<String> {
        Ok(self.kubeconfig()?["users"][0]["user"]["token"].as_str().context("no token")?.into())
    }

    fn provider(&self, arguments: &str) -> Result<()> {
        self.ws.write("provider.tf", block("provider \"kustomization\"", arguments))
    }

    /// Sends the provider's requests through a relay.
    fn relay(&self) -> Result<Relay> {
        let relay = Relay::start(&self.plane)?;
        self.provider(&format!("host = {:?}; token = {:?}", relay.url(), self.token()?))?;
        Ok(relay)
    }

    fn placed(&self, object: &Value) -> Value {
        let mut object = object.clone();
        if !CLUSTER_SCOPED.contains(&text(&object["kind"])) {
            object["metadata"]["namespace"] = self.namespace.into();
        }
        object
    }

    /// Adds or rewrites the resource of `object`, with more `arguments`.
    fn declare(&self, object: &Value, arguments: &str) -> Result<()> {
        self.declare_in("manifest", object, arguments)
    }

    fn declare_in(&self, attribute: &str, object: &Value, arguments: &str) -> Result<()> {
        let label = label(object);
        self.ws.write(format!("{label}.json"), self.placed(object).to_string())?;
        self.resource(&label, &format!("{attribute} = file(\"{label}.json\"); {arguments}"))
    }

    fn declare_all<'a>(&self, objects: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        objects.into_iter().try_for_each(|object| self.declare(object, ""))
    }

    fn resource(&self, label: &str, arguments: &str) -> Result<()> {
        let hcl = interlock_test::hcl::resource("kustomization_resource", label, arguments);
        self.ws.write(format!("{label}.tf"), hcl)
    }

    fn undeclare(&self, label: &str) -> Result<()> {
        Ok(fs::remove_file(self.ws.path(format!("{label}.tf")))?)
    }

    fn collection(&self, object: &Value) -> String {
        let (version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let root = if version.contains('/') { "apis" } else { "api" };
        let scope = match CLUSTER_SCOPED.contains(&kind) {
            true => String::new(),
            false => format!("namespaces/{}/", self.namespace),
        };
        let plural = match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with('s') => format!("{kind}es"),
            None => format!("{kind}s"),
        };
        format!("/{root}/{version}/{scope}{}", plural.to_lowercase())
    }

    fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection(object), text(&object["metadata"]["name"]))
    }

    /// Makes `object` as another tool would.
    fn create(&self, object: &Value) -> Result<Value> {
        let path = format!("{}?fieldManager=installer", self.collection(object));
        self.plane.api().call("POST", &path, &self.placed(object))
    }

    fn live(&self, object: &Value) -> Result<Value> {
        self.plane.api().get(&self.path(object))
    }

    fn exists(&self, object: &Value) -> Result<bool> {
        let reply = self.plane.api().send("GET", &self.path(object), None)?;
        if reply.status == 404 { Ok(false) } else { reply.ok().map(|_| true) }
    }

    /// Changes the live `object` in the name of `manager`.
    fn edit(&self, object: &Value, manager: &str, patch: Value) -> Result<Value> {
        let path = format!("{}?fieldManager={manager}", self.path(object));
        self.plane.api().call("PATCH", &path, &patch)
    }

    /// The uid of `object`, which the state and the cluster must agree on.
    fn uid(&self, object: &Value) -> Result<String> {
        let id = self.ws.state()?.string(&address(&label(object)), "id")?;
        assert_eq!(self.live(object)?["metadata"]["uid"], id, "{}", label(object));
        Ok(id)
    }

    /// Applies, with diagnostics that can be told apart by resource.
    fn apply(&self) -> Result<Output> {
        self.ws.apply_with(&["-json", "-parallelism=50"])
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn label(object: &Value) -> String {
    text(&object["metadata"]["name"]).replace('.', "-")
}

fn address(label: &str) -> String {
    format!("kustomization_resource.{label}")
}

/// The labels of the resources for which `plan` has `action`.
fn planned<'a>(plan: &'a Plan, action: &str) -> Vec<&'a str> {
    let chosen = plan.actions().into_iter().filter(|(_, its)| *its == action);
    chosen.filter_map(|(address, _)| address.strip_prefix("kustomization_resource.")).collect()
}

fn omits(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert_eq!(text.lines().find(|line| line.contains(phrase)), None, "{phrase}");
    }
}
