//! The kinds whose scope kustomize knows without reading a schema: those of Kubernetes 1.21.

use crate::resource::gvk::Gvk;

/// `None` for any other kind.
pub(super) fn is_cluster_scoped(Gvk { group, version, kind }: Gvk) -> Option<bool> {
    let (v1, beta) = (version == "v1", version == "v1beta1");
    let both = v1 || beta;
    let (known, cluster_scoped) = match group {
        "" => match kind {
            "ComponentStatus" | "Namespace" | "Node" | "NodeProxyOptions" | "PersistentVolume" => {
                (v1, true)
            }
            "ConfigMap"
            | "Endpoints"
            | "Event"
            | "LimitRange"
            | "PersistentVolumeClaim"
            | "Pod"
            | "PodAttachOptions"
            | "PodExecOptions"
            | "PodPortForwardOptions"
            | "PodProxyOptions"
            | "PodTemplate"
            | "ReplicationController"
            | "ResourceQuota"
            | "Secret"
            | "Service"
            | "ServiceAccount"
            | "ServiceProxyOptions" => (v1, false),
            _ => return None,
        },
        "apps" => match kind {
            "ControllerRevision" | "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet" => {
                (v1, false)
            }
            _ => return None,
        },
        _ => match (group, kind) {
            (
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
            )
            | ("apiextensions.k8s.io", "CustomResourceDefinition")
            | ("apiregistration.k8s.io", "APIService")
            | ("certificates.k8s.io", "CertificateSigningRequest")
            | ("networking.k8s.io", "IngressClass")
            | ("node.k8s.io", "RuntimeClass")
            | ("rbac.authorization.k8s.io", "ClusterRole" | "ClusterRoleBinding")
            | ("scheduling.k8s.io", "PriorityClass")
            | ("storage.k8s.io", "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment") => {
                (both, true)
            }
            ("flowcontrol.apiserver.k8s.io", "FlowSchema" | "PriorityLevelConfiguration")
            | ("policy", "PodSecurityPolicy") => (beta, true),
            ("batch", "CronJob")
            | ("coordination.k8s.io", "Lease")
            | ("discovery.k8s.io", "EndpointSlice")
            | ("events.k8s.io", "Event")
            | ("networking.k8s.io", "Ingress")
            | ("policy", "PodDisruptionBudget")
            | ("rbac.authorization.k8s.io", "Role" | "RoleBinding") => (both, false),
            ("autoscaling", "Scale")
            | ("batch", "Job")
            | ("networking.k8s.io", "NetworkPolicy") => (v1, false),
            ("extensions", "Ingress") | ("storage.k8s.io", "CSIStorageCapacity") => (beta, false),
            ("autoscaling", "HorizontalPodAutoscaler") => {
                (matches!(version, "v1" | "v2beta1" | "v2beta2"), false)
            }
            _ => return None,
        },
    };
    known.then_some(cluster_scoped)
}
