//! A real control plane with one node, whose kubelet and pods are simulated.

use std::fs;

use anyhow::{Context, Result, ensure};
use interlock_services::kube::ControlPlane;
use interlock_sim::Kubelet;
use interlock_sim::argocd::Argocd;
use serde_json::{Value, json};

pub struct Cluster {
    pub plane: ControlPlane,
    pub kubelet: Kubelet,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let (plane, kubelet) = (ControlPlane::start()?, Kubelet::start()?);
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port()}},
        });
        let node = json!({"metadata": {"name": "only"}, "status": status});
        plane.api().call("POST", "/api/v1/nodes", &node)?;
        Ok(Self { plane, kubelet })
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> Result<Value> {
        Ok(serde_json::from_str(&fs::read_to_string(self.plane.kubeconfig())?)?)
    }

    /// Adds a namespace with the service account `pods`, and gives that account's token. It may
    /// list pods, and no more.
    pub fn add_namespace(&self, name: &str) -> Result<String> {
        let api = self.plane.api();
        api.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        let metadata = json!({"name": "pods"});
        let accounts = format!("/api/v1/namespaces/{name}/serviceaccounts");
        api.call("POST", &accounts, &json!({"metadata": metadata}))?;
        let rbac = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{name}");
        let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]);
        api.call("POST", &format!("{rbac}/roles"), &json!({"metadata": metadata, "rules": rules}))?;
        let binding = json!({
            "metadata": metadata,
            "roleRef": {"kind": "Role", "name": "pods"},
            "subjects": [{"kind": "ServiceAccount", "name": "pods"}],
        });
        api.call("POST", &format!("{rbac}/rolebindings"), &binding)?;
        let issued = api.call("POST", &format!("{accounts}/pods/token"), &json!({"spec": {}}))?;
        Ok(issued["status"]["token"].as_str().context("no token")?.to_owned())
    }

    /// Runs `server` as `pod`, written `namespace/name`. It is not ready yet.
    pub fn add_pod(&self, pod: &str, label: &str, server: &Argocd) -> Result<()> {
        self.kubelet.run(pod, 8080, server.addr())?;
        let (pods, name) = split(pod)?;
        let object = json!({
            "metadata": {"name": name, "labels": {"app.kubernetes.io/name": label}},
            "spec": {
                "nodeName": "only",
                "serviceAccountName": "pods",
                "containers": [{"name": "server", "image": "never-pulled"}],
            },
        });
        self.plane.api().call("POST", &pods, &object)?;
        self.set_status(pod, "Running", "False")
    }

    pub fn add_ready_pod(&self, pod: &str, server: &Argocd) -> Result<()> {
        self.add_pod(pod, "argocd-server", server)?;
        self.set_status(pod, "Running", "True")
    }

    pub fn set_status(&self, pod: &str, phase: &str, ready: &str) -> Result<()> {
        let (pods, name) = split(pod)?;
        let status = json!({"phase": phase, "conditions": [{"type": "Ready", "status": ready}]});
        let path = format!("{pods}/{name}/status");
        self.plane.api().call("PATCH", &path, &json!({"status": status})).map(drop)
    }

    /// Leaves `pod` terminating and still ready, since no kubelet finishes the job.
    pub fn terminate(&self, pod: &str) -> Result<()> {
        let (pods, name) = split(pod)?;
        let left = self.plane.api().delete(&format!("{pods}/{name}"))?;
        ensure!(left["metadata"]["deletionTimestamp"].is_string(), "{pod} is not terminating");
        Ok(())
    }
}

/// The path of the pod's collection, and its name.
fn split(pod: &str) -> Result<(String, &str)> {
    let (namespace, name) = pod.split_once('/').context("write namespace/name")?;
    Ok((format!("/api/v1/namespaces/{namespace}/pods"), name))
}
