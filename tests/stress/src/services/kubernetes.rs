//! A real API server behind a relay: an item is a ConfigMap and a Secret, Deployment or Service.

use std::cell::RefCell;
use std::fs;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use interlock_services::kube::ControlPlane;
use interlock_sim::{Fault, Reply, Server, relay};
use interlock_test::{Workspace, hcl};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Servers, once};
use crate::service::{Declared, Deed, Live, OUTSIDE, PASSPHRASE, Service, list, text};
use crate::weather::Weather;
use crate::wishes::Item;

const CREDENTIALS: &str = "client.authentication.k8s.io/v1";
const COLLECTIONS: [(&str, &str); 4] = [
    ("api/v1", "configmaps"),
    ("api/v1", "secrets"),
    ("api/v1", "services"),
    ("apis/apps/v1", "deployments"),
];

struct Cluster {
    plane: Rc<ControlPlane>,
    relay: Server,
    namespace: String,
    /// Holds the file that the provider's `exec` prints.
    folder: TempDir,
    tokens: RefCell<Vec<String>>,
    /// The server's tokens last ten minutes or more, so the relay is what refuses these.
    expired: Arc<Mutex<Vec<String>>>,
}

pub fn start(servers: &mut Servers, weather: &Weather, seed: u64) -> Result<Box<dyn Service>> {
    let plane = once(&mut servers.plane, ControlPlane::start)?;
    servers.namespaces += 1;
    let (api, namespace) = (plane.api(), format!("round-{seed}-{}", servers.namespaces));
    api.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": namespace}}))?;
    let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    api.call("POST", &accounts, &json!({"metadata": {"name": "robot"}}))?;
    let binding = json!({
        "metadata": {"name": namespace},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "robot", "namespace": namespace}],
    });
    api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", &binding)?;

    let relay = relay::https(plane.port(), &plane.pem("ca.crt")?)?;
    let (tokens, expired): (_, Arc<Mutex<Vec<String>>>) = Default::default();
    let (refused, mut otherwise) = (expired.clone(), weather.over_http(&[]));
    relay.spoil(move |request| {
        let shown = request.header("authorization").unwrap_or_default();
        match otherwise(request) {
            Fault::Pass if refused.lock().iter().any(|token| shown.ends_with(token)) => {
                Fault::Reply(Reply::text(401, "Unauthorized"))
            }
            fault => fault,
        }
    });
    let cluster = Cluster { plane, relay, namespace, folder: TempDir::new()?, tokens, expired };
    cluster.expire_tokens()?;
    Ok(Box::new(cluster))
}

impl Cluster {
    fn path(&self, (root, plural): (&str, &str)) -> String {
        format!("/{root}/namespaces/{}/{plural}", self.namespace)
    }

    fn objects(&self, collection: (&str, &str)) -> Result<Vec<Value>> {
        Ok(list(&self.plane.api().get(&self.path(collection))?["items"]).cloned().collect())
    }
}

fn companion(item: &Item) -> (String, Value) {
    let (number, stamp) = (item.number, item.stamp());
    match number % 3 {
        0 => {
            let data = json!({"password": format!("{PASSPHRASE}{stamp}")});
            (item.name("secret"), json!({"apiVersion": "v1", "kind": "Secret", "stringData": data}))
        }
        1 => {
            // A new selector replaces it under the same name.
            let labels = json!({"app": item.name("web")});
            let pod = json!({"containers": [{"name": "web", "image": format!("web:{stamp}")}]});
            let template = json!({"metadata": {"labels": labels}, "spec": pod});
            let spec = json!({"selector": {"matchLabels": labels}, "template": template});
            (
                format!("web-{number}"),
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}),
            )
        }
        _ => {
            let spec = json!({"ports": [{"port": 80 + item.revision}]});
            (item.name("front"), json!({"apiVersion": "v1", "kind": "Service", "spec": spec}))
        }
    }
}

impl Service for Cluster {
    fn connect(&self, ws: &mut Workspace, _: bool) -> Result<()> {
        let (host, file) = (self.relay.url(), json!([self.folder.path().join("credential")]));
        let exec = format!(r#"api_version = "{CREDENTIALS}"; command = "cat"; args = {file}"#);
        let arguments = format!(r#"host = "{host}"; exec {{ {exec} }}"#);
        ws.write("provider.tf", hcl::block(r#"provider "kustomization""#, &arguments))
    }

    fn declare(&self, item: &Item, _: bool) -> Declared {
        let (mut declared, stamp) = (Declared::default(), item.stamp());
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {&stamp: "1"}});
        for (label, (name, mut object)) in [("a", (item.name("map"), map)), ("b", companion(item))]
        {
            object["metadata"] =
                json!({"name": name, "namespace": self.namespace, "labels": {"revision": stamp}});
            let arguments = format!(
                "{}manifest = {}; server_side_apply = {}",
                if object["kind"] == "Secret" { "sensitive_" } else { "" },
                json!(object.to_string()),
                item.number % 2 == 1
            );
            declared.resource(
                "kustomization_resource",
                &format!("{label}{}", item.number),
                &arguments,
            );
            declared.expect(name, format!(r#""revision":"{stamp}""#));
        }
        declared
    }

    fn live(&self) -> Result<Vec<Live>> {
        let mut live = Vec::new();
        for collection in COLLECTIONS {
            live.extend(self.objects(collection)?.iter().map(|object| {
                let metadata = &object["metadata"];
                let stamp = &metadata["annotations"]["interlock.terraform/stamp"];
                let labels = format!("{} {stamp}", metadata["labels"]);
                Live { id: text(&metadata["uid"]), name: text(&metadata["name"]), text: labels }
            }));
        }
        Ok(live)
    }

    /// A create that got no answer is in state without an id.
    fn held(&self, _: &str, attributes: &Value) -> Vec<String> {
        let manifest = text(&attributes["manifest"]) + &text(&attributes["sensitive_manifest"]);
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        let id = &attributes["id"];
        vec![text(if id.is_null() { &manifest["metadata"]["name"] } else { id })]
    }

    fn meddle(&self, mark: &str, rng: &mut Rng) -> Result<Option<Deed>> {
        let (api, collection) = (self.plane.api(), COLLECTIONS[rng.usize(..COLLECTIONS.len())]);
        let names = self.objects(collection)?.into_iter().map(|it| text(&it["metadata"]["name"]));
        let ours: Vec<_> = names.filter(|name| !name.starts_with(OUTSIDE)).collect();
        let (Some(name), action @ 1..) = (rng.choice(ours), rng.u8(..8)) else {
            api.call("POST", &self.path(COLLECTIONS[0]), &json!({"metadata": {"name": mark}}))?;
            return Ok(Some(Deed::Made(mark.to_owned())));
        };
        let path = format!("{}/{name}", self.path(collection));
        if action == 1 {
            return Ok(api.send("DELETE", &path, None)?.ok().ok().map(|_| Deed::Removed));
        }
        let patch = json!({"metadata": {"labels": {mark: "1"}}});
        let patched = api.send("PATCH", &format!("{path}?fieldManager={OUTSIDE}"), Some(&patch))?;
        let marked =
            |it: Value| Deed::Marked { id: text(&it["metadata"]["uid"]), mark: mark.into() };
        Ok(patched.ok().ok().map(marked))
    }

    fn expire_tokens(&self) -> Result<()> {
        let path = format!("/api/v1/namespaces/{}/serviceaccounts/robot/token", self.namespace);
        let issued = self.plane.api().call("POST", &path, &json!({"spec": {}}))?;
        let token = text(&issued["status"]["token"]);
        let credential = json!({"apiVersion": CREDENTIALS, "kind": "ExecCredential", "status": {"token": token}});
        let [draft, file] = ["draft", "credential"].map(|name| self.folder.path().join(name));
        fs::write(&draft, credential.to_string())?;
        fs::rename(draft, file)?;
        self.expired.lock().clone_from(&self.tokens.borrow());
        self.tokens.borrow_mut().push(token);
        Ok(())
    }

    fn secrets(&self) -> Vec<String> {
        self.tokens.borrow().clone()
    }

    fn server(&self) -> Option<&Server> {
        Some(&self.relay)
    }
}
