//! Overlays whose objects live in a real control plane that is 20 ms away.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use interlock_services::Rest;
use interlock_services::kube::ControlPlane;
use interlock_services::tools::KUBE_APISERVER;
use interlock_test::Workspace;
use serde_json::{Value, json};

use super::figures::Metric;
use super::relay::Relay;
use super::{Backend, Scale};
use crate::synthetic;

/// In each overlay, its namespace among them.
pub const OBJECTS: usize = 50;
const DELAY: Duration = Duration::from_millis(20);
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn start(_: Scale) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Cluster::start()?))
}

/// The token of the only service account at work, so that the server counts its calls apart.
fn service_account(api: &Rest) -> Result<Value> {
    let binding = json!({
        "metadata": {"name": "bench"},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": "default"}],
    });
    api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", &binding)?;
    let request = json!({"spec": {"expirationSeconds": 86_400}});
    let path = "/api/v1/namespaces/default/serviceaccounts/default/token";
    Ok(api.call("POST", path, &request)?["status"]["token"].take())
}

pub struct Cluster {
    cluster: ControlPlane,
    relay: Relay,
    kubeconfig: Value,
}

impl Backend for Cluster {
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()> {
        let mut overlays = self.write_base(ws)?.to_owned();
        let mut objects = String::new();
        for n in 0..resources / OBJECTS {
            overlays += &format!(
                r#"
                data "kustomization_overlay" "t{n}" {{
                  resources = ["namespace.yaml", "base"]
                  namespace = "w{tenant}-{n}"
                  patches {{
                    path = "headless.yaml"
                    target {{ kind = "Service" }}
                  }}
                }}
                "#
            );
            objects += &format!(
                r#"
                resource "kustomization_resource" "t{n}_0" {{
                  for_each = data.kustomization_overlay.t{n}.ids_prio[0]
                  manifest = data.kustomization_overlay.t{n}.manifests[each.value]
                }}
                resource "kustomization_resource" "t{n}_1" {{
                  for_each   = data.kustomization_overlay.t{n}.ids_prio[1]
                  manifest   = data.kustomization_overlay.t{n}.manifests[each.value]
                  depends_on = [kustomization_resource.t{n}_0]
                }}
                "#
            );
        }
        ws.write("overlays.tf", overlays)?;
        ws.config(objects)
    }

    fn fit(&self, wanted: usize) -> usize {
        wanted.next_multiple_of(OBJECTS)
    }

    /// Through the API, since a large apply takes either CLI too long.
    fn populate(&self, ws: &Workspace) -> Result<()> {
        let objects = ws.read("main.tf")?;
        ws.config("")?;
        ws.apply()?;
        ws.config(objects)?;

        let mut state = ws.state()?.json;
        let records = state["resources"].as_array_mut().context("no overlays")?;
        for overlay in records.clone() {
            records.extend(install(self.cluster.api(), &overlay)?);
        }
        ws.write("terraform.tfstate", format!("{state:#}"))
    }

    fn server(&self) -> Result<Option<String>> {
        KUBE_APISERVER.version().map(Some)
    }

    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        Ok(vec![(Metric::Calls, self.calls()?), (Metric::Connections, self.relay.connections())])
    }

    fn calls_per(&self, resources: usize) -> Option<(&'static str, usize)> {
        Some(("object", resources))
    }
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let cluster = ControlPlane::start()?;
        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(cluster.kubeconfig())?)?;
        let server = &mut kubeconfig["clusters"][0]["cluster"]["server"];
        let address = server.as_str().and_then(|url| url.strip_prefix("https://"));
        let relay = Relay::start(address.context("no server")?.parse()?, DELAY)?;
        *server = format!("https://{}", relay.address).into();
        kubeconfig["users"][0]["user"]["token"] = service_account(cluster.api())?;
        Ok(Self { cluster, relay, kubeconfig })
    }

    /// Writes the files that every overlay loads, and gives the provider block.
    pub fn write_base(&self, ws: &Workspace) -> Result<&'static str> {
        synthetic::write(ws.dir(), OBJECTS - 1)?;
        ws.write("namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: any}}")?;
        // Headless, since the cluster has few addresses for Services.
        ws.write("headless.yaml", "- {op: add, path: /spec/clusterIP, value: None}")?;
        ws.write("kubeconfig", self.kubeconfig.to_string())?;
        Ok(r#"provider "kustomization" { kubeconfig_path = "kubeconfig" }"#)
    }

    fn calls(&self) -> Result<usize> {
        let metrics = self.cluster.api().get("/metrics")?;
        let lines = metrics.as_str().context("the metrics are not text")?.lines();
        let mut counters = lines
            .filter(|line| line.starts_with("apiserver_flowcontrol_dispatched_requests_total{"))
            .peekable();
        ensure!(counters.peek().is_some(), "the API server counts no calls");
        let own = counters.find(|line| line.contains(r#"flow_schema="service-accounts""#));
        let count = own.and_then(|line| line.rsplit(' ').next()).unwrap_or("0");
        Ok(count.parse::<f64>()? as usize)
    }
}

/// Creates the objects of an overlay in state, and gives the records of its two resources.
fn install(api: &Rest, overlay: &Value) -> Result<Vec<Value>> {
    let built = &overlay["instances"][0]["attributes"];
    let name = overlay["name"].as_str().context("no name")?;
    let instance = |id: &Value| {
        let manifest = &built["manifests"][id.as_str().context("no id")?];
        let attributes = json!({"id": create(api, manifest)?, "manifest": manifest, "wait": false});
        anyhow::Ok(json!({"index_key": id, "schema_version": 0, "attributes": attributes}))
    };
    let record = |priority: usize| {
        let ids = built["ids_prio"][priority].as_array().context("no ids")?;
        let instances: Result<Vec<_>> = thread::scope(|scope| {
            let threads = Vec::from_iter(ids.iter().map(|id| scope.spawn(|| instance(id))));
            let joined = threads.into_iter().map(|thread| thread.join());
            joined.map(|result| result.map_err(|_| anyhow!("a create panicked"))?).collect()
        });
        Ok(json!({
            "mode": "managed",
            "type": "kustomization_resource",
            "name": format!("{name}_{priority}"),
            "provider": overlay["provider"],
            "instances": instances?,
        }))
    };
    (0..2).map(record).collect()
}

/// Creates an object as either provider would, and gives its uid.
fn create(api: &Rest, manifest: &Value) -> Result<Value> {
    let mut object: Value = serde_json::from_str(manifest.as_str().context("no manifest")?)?;
    object["metadata"]["annotations"][LAST_APPLIED] = manifest.clone();
    let kind = object["kind"].as_str().context("no kind")?.to_lowercase();
    let root = if object["apiVersion"] == "v1" { "api/v1" } else { "apis/apps/v1" };
    let namespace = object["metadata"]["namespace"].as_str();
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    Ok(api.call("POST", &format!("/{root}{scope}/{kind}s"), &object)?["metadata"]["uid"].take())
}
