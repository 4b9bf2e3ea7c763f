//! `tanzu-mission-control_cluster`.

use interlock::mapping::from_json_with_zeros;
use interlock::{Computed, Cx, DataSource, Model, Result, ResultExt, Secret};

use crate::Tmc;
use crate::api::{ClusterName, check_name};
use crate::free_form::text;
use crate::meta::{Meta, Strings};
use crate::resources::scope::ATTACHED;

/// Each key of `status`, and where the cluster's own status has its value.
const STATUS: [(&str, &str); 9] = [
    ("type", "/type"),
    ("phase", "/phase"),
    ("health", "/health"),
    ("node_count", "/nodeCount"),
    ("k8s_version", "/kubeServerVersion"),
    ("k8s_provider_type", "/kubernetesProvider/type"),
    ("k8s_provider_version", "/kubernetesProvider/version"),
    ("infra_provider", "/infrastructureProvider"),
    ("infra_provider_region", "/infrastructureProviderRegion"),
];

/// A cluster of any kind, attached or provisioned. Unlike the Go provider's, its `spec` has no
/// `tkg_aws`, `tkg_service_vsphere` or `tkg_vsphere` block.
#[derive(Model)]
pub struct AnyCluster {
    /// Its unique id.
    #[tf(api = "meta.uid")]
    id: Computed<String>,
    /// Its name.
    #[tf(check = check_name, local)]
    name: String,
    /// Its management cluster.
    #[tf(default = ATTACHED.to_owned(), local)]
    management_cluster_name: String,
    /// Its provisioner.
    #[tf(default = ATTACHED.to_owned(), local)]
    provisioner_name: String,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
    /// Its settings.
    #[tf(block, local)]
    spec: Computed<Spec>,
    /// Unused.
    #[tf(default = "default", local)]
    ready_wait_timeout: String,
    /// Unused.
    #[tf(block, local)]
    attach_k8s_cluster: Option<Attachment>,
    /// `type`, `phase`, `health`, `node_count`, `k8s_version`, `k8s_provider_type`,
    /// `k8s_provider_version`, `infra_provider` and `infra_provider_region`. An attached cluster
    /// may also have `installer_link` and `execution_cmd`, with which anyone can enrol a cluster.
    #[tf(local)]
    status: Computed<Strings>,
}

#[derive(Model)]
struct Spec {
    /// Its cluster group.
    #[tf(api = "clusterGroupName")]
    cluster_group: Option<String>,
    /// Its proxy.
    #[tf(api = "proxyName")]
    proxy: Option<String>,
    /// Its image registry.
    image_registry: Option<String>,
}

#[derive(Model)]
struct Attachment {
    /// Unused.
    kubeconfig_file: Option<String>,
    /// Unused.
    kubeconfig_raw: Option<Secret>,
    /// Unused.
    description: Option<String>,
}

impl DataSource for AnyCluster {
    type Provider = Tmc;
    const TYPE_NAME: &str = "tanzu-mission-control_cluster";

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let name =
            ClusterName::new(&self.management_cluster_name, &self.provisioner_name, &self.name);
        let live = tmc.api.existing(cx, &name.overview()).await.at(Self::ATTR.name)?;
        let link = text(&live["status"]["installerLink"]);
        cx.mask(&link);

        let mut status = Strings::new();
        for (key, pointer) in STATUS {
            let value = live["status"].pointer(pointer).map(text).unwrap_or_default();
            status.insert(key.to_owned(), value);
        }
        if name.management_cluster == ATTACHED && !link.is_empty() {
            status.insert("execution_cmd".to_owned(), format!("kubectl create -f '{link}'"));
            status.insert("installer_link".to_owned(), link);
        }
        let mut found = from_json_with_zeros(&live, Some(&self))?;
        found.spec = Computed::Known(from_json_with_zeros(&live["spec"], None)?);
        found.status.set(status);
        Ok(found)
    }
}
