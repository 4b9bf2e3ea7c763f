//! The lists that merge by key in Kubernetes 1.21, whose schema kustomize embeds.

use super::scope;
use crate::resource::gvk::Gvk;

/// The part of a type that leads to merging lists.
pub(crate) enum Shape {
    Map(&'static [(&'static str, &'static Shape)]),
    /// No keys: it merges by the scalars themselves.
    List(&'static [&'static str], &'static Shape),
}
use Shape::{List, Map};

const OPAQUE: &Shape = &Map(&[]);
const SET: &Shape = &List(&[], OPAQUE);
const BY_NAME: &Shape = &List(&["name"], OPAQUE);
const BY_TYPE: &Shape = &List(&["type"], OPAQUE);
const BY_IP: &Shape = &List(&["ip"], OPAQUE);

type Field = (&'static str, &'static Shape);

const METADATA: Field =
    ("metadata", &Map(&[("finalizers", SET), ("ownerReferences", &List(&["uid"], OPAQUE))]));
const STATUS: Field = ("status", &Map(&[("conditions", BY_TYPE)]));
const ENV: Field = ("env", BY_NAME);
const DEVICES: Field = ("volumeDevices", &List(&["devicePath"], OPAQUE));
const MOUNTS: Field = ("volumeMounts", &List(&["mountPath"], OPAQUE));

const PLAIN: &Shape = &Map(&[METADATA]);
const WITH_CONDITIONS: &Shape = &Map(&[METADATA, STATUS]);
const CONTAINER: &Shape =
    &Map(&[ENV, DEVICES, MOUNTS, ("ports", &List(&["containerPort", "protocol"], OPAQUE))]);
const VOLUME: &Shape = &Map(&[("ephemeral", &Map(&[("volumeClaimTemplate", PLAIN)]))]);
const POD_SPEC: &Shape = &Map(&[
    ("containers", &List(&["name"], CONTAINER)),
    ("initContainers", &List(&["name"], CONTAINER)),
    ("ephemeralContainers", &List(&["name"], &Map(&[ENV, DEVICES, MOUNTS]))),
    ("volumes", &List(&["name"], VOLUME)),
    ("imagePullSecrets", BY_NAME),
    ("hostAliases", BY_IP),
    ("topologySpreadConstraints", &List(&["topologyKey", "whenUnsatisfiable"], OPAQUE)),
]);
const POD_TEMPLATE: &Shape = &Map(&[METADATA, ("spec", POD_SPEC)]);
const WORKLOAD_SPEC: &Shape = &Map(&[("template", POD_TEMPLATE)]);
const WORKLOAD: &Shape = &Map(&[METADATA, STATUS, ("spec", WORKLOAD_SPEC)]);
const JOB_TEMPLATE: &Shape = &Map(&[METADATA, ("spec", WORKLOAD_SPEC)]);
const CRON_JOB_SPEC: &Shape = &Map(&[("jobTemplate", JOB_TEMPLATE)]);
const SERVICE_SPEC: &Shape = &Map(&[("ports", &List(&["port", "protocol"], OPAQUE))]);

pub(super) fn of_kind(gvk: Gvk) -> Option<&'static Shape> {
    if scope::is_cluster_scoped(gvk).is_none() {
        return without_scope(gvk);
    }
    Some(match gvk.kind {
        "Deployment"
        | "DaemonSet"
        | "ReplicaSet"
        | "StatefulSet"
        | "Job"
        | "ReplicationController" => WORKLOAD,
        "CronJob" => &Map(&[METADATA, ("spec", CRON_JOB_SPEC)]),
        "Pod" => &Map(&[
            METADATA,
            ("spec", POD_SPEC),
            ("status", &Map(&[("conditions", BY_TYPE), ("podIPs", BY_IP)])),
        ]),
        "PodTemplate" => &Map(&[METADATA, ("template", POD_TEMPLATE)]),
        "Service" => &Map(&[METADATA, STATUS, ("spec", SERVICE_SPEC)]),
        "ServiceAccount" => &Map(&[METADATA, ("secrets", BY_NAME)]),
        "Node" => &Map(&[
            METADATA,
            ("spec", &Map(&[("podCIDRs", SET)])),
            ("status", &Map(&[("conditions", BY_TYPE), ("addresses", BY_TYPE)])),
        ]),
        "Namespace" | "PersistentVolumeClaim" | "PodDisruptionBudget" | "APIService" => {
            WITH_CONDITIONS
        }
        "ComponentStatus" => &Map(&[METADATA, ("conditions", BY_TYPE)]),
        "CSINode" => &Map(&[METADATA, ("spec", &Map(&[("drivers", BY_NAME)]))]),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            &Map(&[METADATA, ("webhooks", BY_NAME)])
        }
        options if options.ends_with("Options") => return None,
        _ => PLAIN,
    })
}

fn without_scope(Gvk { group, version, kind }: Gvk) -> Option<&'static Shape> {
    let known = match (group, version, kind) {
        ("", "v1", "Binding")
        | ("policy", "v1beta1", "Eviction")
        | ("authentication.k8s.io", "v1", "TokenRequest")
        | ("authentication.k8s.io", "v1" | "v1beta1", "TokenReview") => true,
        ("authorization.k8s.io", "v1" | "v1beta1", _) => matches!(
            kind,
            "SubjectAccessReview"
                | "SelfSubjectAccessReview"
                | "LocalSubjectAccessReview"
                | "SelfSubjectRulesReview"
        ),
        _ => false,
    };
    known.then_some(PLAIN)
}

/// kustomize describes its own file too, whichever schema is in use.
pub(super) fn of_kustomization(Gvk { group, version, kind }: Gvk) -> Option<&'static Shape> {
    ((group, version, kind) == ("kustomize.config.k8s.io", "v1beta1", "Kustomization"))
        .then_some(&Map(&[("configMapGenerator", BY_NAME), ("secretGenerator", BY_NAME)]))
}

/// The type that a custom schema's `$ref` names, such as `io.k8s.api.core.v1.PodSpec`.
pub(super) fn of_definition(name: &str) -> Option<&'static Shape> {
    if name == "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta" {
        return Some(METADATA.1);
    }
    let (group, rest) = name.strip_prefix("io.k8s.api.")?.split_once('.')?;
    let (version, kind) = rest.split_once('.')?;
    match kind {
        "PodSpec" => Some(POD_SPEC),
        "PodTemplateSpec" => Some(POD_TEMPLATE),
        "Container" => Some(CONTAINER),
        "Volume" => Some(VOLUME),
        "ServiceSpec" => Some(SERVICE_SPEC),
        "CronJobSpec" => Some(CRON_JOB_SPEC),
        "JobTemplateSpec" => Some(JOB_TEMPLATE),
        "DeploymentSpec"
        | "DaemonSetSpec"
        | "ReplicaSetSpec"
        | "StatefulSetSpec"
        | "JobSpec"
        | "ReplicationControllerSpec" => Some(WORKLOAD_SPEC),
        _ => of_kind(Gvk { group: if group == "core" { "" } else { group }, version, kind }),
    }
}
