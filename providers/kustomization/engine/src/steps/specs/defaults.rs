//! The field specs that every kustomization starts with.

use interlock_goyaml::Text;

use super::{References, Spec, Specs};

const WORKLOADS: &str = "Deployment DaemonSet StatefulSet Job CronJob";
const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";

pub(crate) fn defaults() -> Specs {
    let mut specs = Specs {
        name_prefix: at("*", &["metadata/name"]),
        name_suffix: at("*", &["metadata/name"]),
        namespace: namespaces(),
        common_labels: [selectors(), metadata("labels")].concat(),
        labels: Vec::new(),
        template_labels: metadata("labels"),
        common_annotations: metadata("annotations"),
        var_reference: vars(),
        images: ["spec", "spec/template/spec"].into_iter().flat_map(images).collect(),
        replicas: at(
            "Deployment ReplicationController ReplicaSet StatefulSet",
            &["spec/replicas+"],
        ),
        name_reference: references(),
    };
    specs.sort();
    specs
}

/// Reads `[group/][version:]Kind`, where `*` is any kind.
fn gvk(text: &str) -> (Text, Text, Text) {
    let (group, rest) = text.split_once('/').unwrap_or(("", text));
    let (version, kind) = rest.split_once(':').unwrap_or(("", rest));
    (group.into(), version.into(), kind.trim_start_matches('*').into())
}

/// Each path in each of the kinds, which spaces part. A final `+` makes a missing field.
fn at(kinds: &str, paths: &[impl AsRef<str>]) -> Vec<Spec> {
    let mut specs = Vec::new();
    for (group, version, kind) in kinds.split(' ').map(gvk) {
        specs.extend(paths.iter().map(|path| Spec {
            group: group.clone(),
            version: version.clone(),
            kind: kind.clone(),
            path: path.as_ref().trim_end_matches('+').into(),
            create: path.as_ref().ends_with('+'),
        }));
    }
    specs
}

/// Each path under the pod spec of each kind. One that starts with `@` is in both container lists.
fn in_pods(kinds: &str, paths: &[&str]) -> Vec<Spec> {
    let mut specs = Vec::new();
    for kind in kinds.split(' ') {
        let pod = match kind {
            "Pod" | "v1:Pod" => "spec/",
            "PodTemplate" => "template/spec/",
            "CronJob" => "spec/jobTemplate/spec/template/spec/",
            _ => "spec/template/spec/",
        };
        let full = paths.iter().flat_map(|path| match path.strip_prefix('@') {
            Some(rest) => vec![[pod, "containers/", rest], [pod, "initContainers/", rest]],
            None => vec![[pod, "", path]],
        });
        specs.extend(at(kind, &full.map(|parts| parts.concat()).collect::<Vec<_>>()));
    }
    specs
}

fn namespaces() -> Vec<Spec> {
    let conversion = "spec/conversion/webhook/clientConfig/service/namespace";
    [
        at("Namespace", &["metadata/name+"]),
        at("apiregistration.k8s.io/APIService", &["spec/service/namespace+"]),
        at("apiextensions.k8s.io/CustomResourceDefinition", &[conversion]),
    ]
    .concat()
}

fn images(pod: &str) -> Vec<Spec> {
    let paths = ["containers[]/image+", "initContainers[]/image+", "volumes[]/image/reference+"];
    at("*", &paths.map(|path| format!("{pod}/{path}")))
}

fn metadata(field: &str) -> Vec<Spec> {
    let under = |kinds, parent| at(kinds, &[format!("{parent}metadata/{field}+")]);
    let mut specs = [
        under("*", ""),
        under("v1:ReplicationController Deployment ReplicaSet DaemonSet", "spec/template/"),
        under("batch/Job", "spec/template/"),
        under("batch/CronJob", "spec/jobTemplate/"),
        under("batch/CronJob", "spec/jobTemplate/spec/template/"),
    ]
    .concat();
    if field == "labels" {
        specs.extend(under("apps/StatefulSet", "spec/template/"));
        specs.extend(under("apps/StatefulSet", "spec/volumeClaimTemplates[]/"));
    } else {
        specs.extend(under("StatefulSet", "spec/template/"));
    }
    specs
}

fn selectors() -> Vec<Spec> {
    let mut terms = vec!["topologySpreadConstraints".to_owned()];
    for affinity in ["affinity/podAffinity", "affinity/podAntiAffinity"] {
        terms.push(format!("{affinity}/requiredDuringSchedulingIgnoredDuringExecution"));
        terms.push(format!(
            "{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"
        ));
    }
    let terms: Vec<_> = terms
        .iter()
        .map(|term| format!("spec/template/spec/{term}/labelSelector/matchLabels"))
        .collect();
    let peers = ["spec", "spec/ingress/from", "spec/egress/to"];
    [
        at("v1:Service v1:ReplicationController", &["spec/selector+"]),
        at("Deployment ReplicaSet DaemonSet apps/StatefulSet", &["spec/selector/matchLabels+"]),
        at("batch/Job policy/PodDisruptionBudget", &["spec/selector/matchLabels"]),
        at("batch/CronJob", &["spec/jobTemplate/spec/selector/matchLabels"]),
        at(
            "networking.k8s.io/NetworkPolicy",
            &peers.map(|p| format!("{p}/podSelector/matchLabels")),
        ),
        at("apps/Deployment apps/StatefulSet", &terms),
    ]
    .concat()
}

fn vars() -> Vec<Spec> {
    let in_containers = ["@args", "@command", "@env/value", "@volumeMounts/mountPath"];
    [
        at("*", &["metadata/labels", "metadata/annotations"]),
        in_pods(&format!("{WORKLOADS} Pod ReplicaSet"), &in_containers),
        in_pods("Deployment DaemonSet Job Pod ReplicaSet", &["volumes/nfs/server"]),
        // kustomize's path lacks the pod's `spec`.
        at("CronJob", &["spec/jobTemplate/spec/template/volumes/nfs/server"]),
        at("StatefulSet", &["spec/volumeClaimTemplates/spec/nfs/server"]),
        at("PersistentVolume", &["spec/nfs/server"]),
        at("Deployment", &["spec/template/metadata/annotations"]),
        at("Ingress", &["spec/rules/host", "spec/tls/hosts", "spec/tls/secretName"]),
        at("Service", &["spec/ports/port", "spec/ports/targetPort"]),
    ]
    .concat()
}

fn references() -> Vec<References> {
    let to = |target: &str, specs: &[Vec<Spec>]| {
        let (group, version, kind) = gvk(target);
        References { group, version, kind, field_specs: specs.concat() }
    };
    let pods = |path| in_pods(&format!("{WORKLOADS} Pod ReplicationController"), &[path]);
    let bindings = format!("{RBAC}/RoleBinding {RBAC}/ClusterRoleBinding");
    let claim_class = "spec/volumeClaimTemplates/spec/storageClassName";
    let policy = format!("{ADMISSION}/ValidatingAdmissionPolicy");
    let mut all = vec![
        to("v1:ConfigMap", &to_config_maps()),
        to("v1:Secret", &to_secrets()),
        to("v1:Service", &to_services()),
        to("v1:ServiceAccount", &[at(&bindings, &["subjects"]), pods("serviceAccountName")]),
        to("v1:PersistentVolumeClaim", &[pods("volumes/persistentVolumeClaim/claimName")]),
        to("scheduling.k8s.io/v1:PriorityClass", &[pods("priorityClassName")]),
        to(&format!("{RBAC}/Role"), &[at(&format!("{RBAC}/RoleBinding"), &["roleRef/name"])]),
        to(&format!("{RBAC}/ClusterRole"), &[at(&bindings, &["roleRef/name"])]),
        to(
            "v1:PersistentVolume",
            &[
                at("PersistentVolumeClaim", &["spec/volumeName"]),
                at("ClusterRole", &["rules/resourceNames"]),
            ],
        ),
        to(
            "storage.k8s.io/v1:StorageClass",
            &[
                at("PersistentVolume PersistentVolumeClaim", &["spec/storageClassName"]),
                at("StatefulSet", &[claim_class]),
            ],
        ),
        to(&policy, &[at(&format!("{policy}Binding"), &["spec/policyName"])]),
    ];
    for scaled in ["Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"] {
        all.push(to(scaled, &[at("HorizontalPodAutoscaler", &["spec/scaleTargetRef/name"])]));
    }
    all
}

fn to_config_maps() -> [Vec<Spec>; 4] {
    let in_pod = [
        "@env/valueFrom/configMapKeyRef/name",
        "@envFrom/configMapRef/name",
        "volumes/configMap/name",
        "volumes/projected/sources/configMap/name",
    ];
    [
        in_pods(&format!("{WORKLOADS} v1:Pod PodTemplate ReplicaSet"), &in_pod),
        at("Node", &["spec/configSource/configMap"]),
        at("Role ClusterRole", &["rules/resourceNames"]),
        at(
            "Ingress",
            &[r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap"],
        ),
    ]
}

fn to_secrets() -> [Vec<Spec>; 7] {
    let in_pod = [
        "@env/valueFrom/secretKeyRef/name",
        "@envFrom/secretRef/name",
        "imagePullSecrets/name",
        "volumes/projected/sources/secret/name",
        "volumes/secret/secretName",
    ];
    let in_ingress = [
        "spec/tls/secretName",
        r"metadata/annotations/ingress.kubernetes.io\/auth-secret",
        r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret",
        r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret",
        // kustomize lists it twice, so a second rename is followed too.
        "spec/tls/secretName",
    ];
    let parameters = ["secretName", "adminSecretName", "userSecretName", "secretRef"];
    [
        in_pods(&format!("{WORKLOADS} v1:Pod PodTemplate ReplicaSet"), &in_pod),
        at("Ingress", &in_ingress),
        at("ServiceAccount", &["imagePullSecrets/name"]),
        at("StorageClass", &parameters.map(|name| format!("parameters/{name}"))),
        at("Role ClusterRole", &["rules/resourceNames"]),
        in_pods("serving.knative.dev/v1:Service", &["containers/env/valueFrom/secretKeyRef/name"]),
        at("PersistentVolume", &["spec/azureFile/secretName"]),
    ]
}

fn to_services() -> [Vec<Spec>; 4] {
    let in_ingress = [
        "spec/backend/serviceName",
        "spec/defaultBackend/service/name",
        "spec/rules/http/paths/backend/serviceName",
        "spec/rules/http/paths/backend/service/name",
    ];
    let webhooks = format!(
        "{ADMISSION}/ValidatingWebhookConfiguration {ADMISSION}/MutatingWebhookConfiguration"
    );
    [
        at("apps/StatefulSet", &["spec/serviceName"]),
        at("Ingress", &in_ingress),
        at("apiregistration.k8s.io/APIService", &["spec/service/name"]),
        at(&webhooks, &["webhooks/clientConfig/service"]),
    ]
}
