//! What a new service holds, and the loading of recorded objects.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::store::{Store, list};
use super::{CLASS, Kind, MANAGEMENT_CLUSTER, PROVISIONER};

/// How much of a recording to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seed {
    /// What was there before the apply: management clusters, classes, attached clusters and the
    /// group `default`.
    Surroundings,
    /// Every object, ready, with its recorded uid, version and kubeconfig.
    Everything,
}

pub fn load(store: &mut Store, objects: &Value, what: Seed) -> Result<()> {
    let replies = objects.as_object().context("the recording is not a map of URLs to replies")?;
    for kind in Kind::ALL {
        for reply in replies.values() {
            let found = reply.get(kind.envelope()).into_iter().chain(list(&reply[kind.plural()]));
            for object in found {
                let wanted = match kind {
                    Kind::ManagementCluster | Kind::Class => true,
                    // The generic view of any other cluster is derived from that cluster.
                    Kind::Attached => object["fullName"]["managementClusterName"] == "attached",
                    Kind::Group if object["fullName"]["name"] == "default" => true,
                    _ => what == Seed::Everything,
                };
                if wanted {
                    store.put(kind, object.clone());
                }
            }
        }
    }
    for (url, reply) in replies.iter().filter(|_| what == Seed::Everything) {
        if let Some((path, _)) = url.split_once("/kubeconfig?") {
            let index = store.named(Kind::Cluster, path.rsplit('/').next().unwrap_or_default())?;
            store.records[index].kubeconfig = Some(reply.clone());
        }
    }
    Ok(())
}

pub fn defaults(store: &mut Store) {
    let service = "VMWARE_TANZU_KUBERNETES_GRID_SERVICE";
    let supervisor = json!({
        "fullName": {"name": MANAGEMENT_CLUSTER},
        "spec": {"kubernetesProviderType": service, "defaultClusterGroup": "default"},
        "status": {
            "phase": "READY",
            "health": "HEALTHY",
            "kubeServerVersion": "v1.26.4+vmware.wcp.1",
            "infrastructureProvider": "VMWARE_VSPHERE",
            "kubernetesProvider": {"type": service, "version": "8.0.2"},
            "lastUpdate": "2024-04-15T10:00:00.123456Z",
        },
    });
    store.put(Kind::ManagementCluster, supervisor);
    let meta = json!({"description": "Default cluster group"});
    store.put(Kind::Group, json!({"fullName": {"name": "default"}, "meta": meta}));
    store.put(Kind::Workspace, json!({"fullName": {"name": "default"}}));
    let edge = json!({
        "fullName": {"managementClusterName": "attached", "provisionerName": "attached", "name": "edge"},
        "spec": {"clusterGroupName": "default"},
        "status": {
            "type": "ATTACHED",
            "phase": "READY",
            "health": "HEALTHY",
            "nodeCount": "3",
            "kubeServerVersion": "v1.28.4",
            "kubernetesProvider": {"type": "KUBERNETES_PROVIDER_UNSPECIFIED", "version": "1.28"},
            "infrastructureProvider": "AWS_EC2",
            "infrastructureProviderRegion": "eu-west-1",
            "installerLink": "https://tmc.example.test/installer?id=fake-installer-token",
        },
    });
    store.put(Kind::Attached, edge);
    store.put(Kind::Class, class(CLASS, &["node-pool"], &variables()));
}

fn variables() -> Vec<(&'static str, bool, Value)> {
    let string = || json!({"type": "string"});
    let array = |items: Value| json!({"type": "array", "items": items});
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let named = || object(json!({"name": string()}));
    let volumes = array(object(json!({
        "name": string(),
        "mountPath": string(),
        "storageClass": string(),
        "capacity": object(json!({"storage": string()})),
    })));
    let ntp =
        json!({"type": "string", "pattern": "^[a-z0-9.-]+$", "minLength": 1, "maxLength": 253});
    let mut rotation = object(json!({
        "activate": {"type": "boolean", "default": true},
        "daysBefore": {"type": "integer", "format": "int32", "default": 90, "minimum": 7},
    }));
    rotation["default"] = json!({"activate": false});
    let mut proxy = object(json!({"httpProxy": string(), "noProxy": array(string())}));
    proxy["required"] = json!(["httpProxy"]);
    let release =
        json!({"kubernetesSpec": object(json!({"version": string()})), "osImageRef": named()});
    vec![
        ("vmClass", true, string()),
        ("storageClass", true, string()),
        ("storageClasses", false, array(string())),
        ("defaultStorageClass", false, string()),
        ("defaultVolumeSnapshotClass", false, string()),
        ("ntp", false, ntp),
        ("clusterEncryptionConfigYaml", false, string()),
        ("nodePoolVolumes", false, volumes.clone()),
        ("controlPlaneVolumes", false, volumes),
        ("nodePoolLabels", false, array(object(json!({"key": string(), "value": string()})))),
        ("controlPlaneCertificateRotation", false, rotation),
        ("trust", false, object(json!({"additionalTrustedCAs": array(named())}))),
        ("proxy", false, proxy),
        ("TKR_DATA", false, json!({"type": "object", "additionalProperties": object(release)})),
    ]
}

fn full_name(name: &str) -> Value {
    json!({"managementClusterName": MANAGEMENT_CLUSTER, "provisionerName": PROVISIONER, "name": name})
}

pub fn class(name: &str, workers: &[&str], variables: &[(&str, bool, Value)]) -> Value {
    let variables = variables.iter().map(|(name, required, schema)| {
        let raw = BASE64_STANDARD.encode(json!({"openAPIV3Schema": schema}).to_string());
        let mut variable = json!({"name": name, "schema": {"template": {"raw": raw}}});
        if *required {
            variable["required"] = true.into();
        }
        variable
    });
    let spec = json!({"workersClasses": workers, "variables": variables.collect::<Value>()});
    json!({"fullName": full_name(name), "spec": spec})
}

/// A small cluster and its pool.
pub fn cluster(name: &str) -> (Value, Value) {
    let topology = json!({
        "version": "v1.26.5+vmware.2-fips.1-tkg.1",
        "controlPlane": {"replicas": 1},
        "variables": [
            {"name": "storageClass", "value": "vsan"},
            {"name": "vmClass", "value": "best-effort-small"},
        ],
    });
    let spec = json!({"clusterGroupName": "default", "topology": topology});
    let mut pool =
        json!({"fullName": full_name("md-0"), "spec": {"class": "node-pool", "replicas": 1}});
    pool["fullName"]["tanzuKubernetesClusterName"] = name.into();
    (json!({"fullName": full_name(name), "spec": spec}), pool)
}
