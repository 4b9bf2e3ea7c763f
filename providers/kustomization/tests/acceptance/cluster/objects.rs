//! Small valid objects, without a namespace.

use super::*;

pub const CLUSTER_SCOPED: [&str; 8] = [
    "CustomResourceDefinition",
    "Namespace",
    "PersistentVolume",
    "PriorityClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

/// `object` with the fields of `patch` merged in. A null removes one.
pub fn with(object: &Value, patch: Value) -> Value {
    let (Value::Object(mut fields), Value::Object(changes)) = (object.clone(), &patch) else {
        return patch;
    };
    for (key, change) in changes {
        let old = fields.remove(key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key.clone(), with(&old, change.clone()));
        }
    }
    fields.into()
}

pub fn new(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    with(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}), rest)
}

pub fn config_map(name: &str, data: Value) -> Value {
    new("v1", "ConfigMap", name, json!({"data": data}))
}

pub fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "web", "image": image}]})
}

pub fn workload(kind: &str, name: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec("web:1")});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    let replicas = json!({"replicas": (kind != "DaemonSet").then_some(2)});
    new("apps/v1", kind, name, json!({"spec": with(&spec, replicas)}))
}

pub fn with_image(workload: &Value, image: &str) -> Value {
    with(workload, json!({"spec": {"template": {"spec": pod_spec(image)}}}))
}

pub fn job(name: &str) -> Value {
    let pod = with(&pod_spec("web:1"), json!({"restartPolicy": "Never"}));
    new("batch/v1", "Job", name, json!({"spec": {"template": {"spec": pod}}}))
}

pub fn service(name: &str, ports: Value) -> Value {
    new("v1", "Service", name, json!({"spec": {"ports": ports}}))
}

/// Defines `Widget` in `group`. Each version is served or not, and the first is stored.
pub fn widget_definition(group: &str, versions: &[(&str, bool)]) -> Value {
    let fixed =
        json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let spec = with(&open, json!({"properties": {"fixed": fixed}}));
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": open}});
    let version = |&(name, served): &(&str, bool)| {
        let (storage, schema) = (name == versions[0].0, json!({"openAPIV3Schema": schema}));
        json!({"name": name, "served": served, "storage": storage, "schema": schema})
    };
    let spec = json!({
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": versions.iter().map(version).collect::<Vec<_>>(),
    });
    let name = format!("widgets.{group}");
    new("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, json!({"spec": spec}))
}

pub fn widget(api_version: &str, name: &str, spec: Value) -> Value {
    new(api_version, "Widget", name, json!({"spec": spec}))
}

/// Guards the ConfigMaps of `namespace`, at a loopback port that nothing listens on.
pub fn dead_webhook(namespace: &str) -> Result<Value> {
    let url = format!("https://127.0.0.1:{}", interlock_test::free_port()?);
    let hook = json!({
        "name": "guard.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": url},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE"],
            "resources": ["configmaps"],
        }],
    });
    let (version, kind) = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    Ok(new(version, kind, namespace, json!({"webhooks": [hook]})))
}

pub fn claim(name: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}});
    new("v1", "PersistentVolumeClaim", name, json!({"spec": spec}))
}
