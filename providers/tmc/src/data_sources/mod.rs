//! The data sources for cluster classes, clusters and management clusters. The others share the
//! model of their resource.

mod cluster;

use interlock::mapping::from_json_with_zeros;
use interlock::{Catalog, Computed, Cx, DataSource, Error, Model, Result, ResultExt, Secret};

use crate::Tmc;
use crate::api::Address;
use crate::free_form::text;
use crate::meta::{Meta, Strings};
use crate::resources::cluster::{Cluster, Names, Spec, TimeoutPolicy};

pub fn register(catalog: &mut Catalog<Tmc>) {
    catalog
        .data_source::<cluster::AnyCluster>()
        .data_source::<ClassLookup>()
        .data_source::<ClusterLookup>()
        .data_source::<ManagementCluster>();
}

/// A cluster class, with the variables that it takes. If there is none of that name, `id` is `NO_DATA`.
#[derive(Model)]
struct ClassLookup {
    #[tf(flatten)]
    names: Names,
    /// The classes that its node pools can have.
    worker_classes: Computed<Vec<String>>,
    /// JSON: the OpenAPI schema of each variable.
    variables_schema: Computed<String>,
    /// JSON: a sample value for each variable.
    variables_template: Computed<String>,
}

impl DataSource for ClassLookup {
    type Provider = Tmc;
    const TYPE_NAME: &str = "tanzu-mission-control_cluster_class";

    async fn read(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let name = self.names.borrow();
        let classes = tmc.classes(cx, name).await?;
        let id = name.id();
        let Some(class) = classes.iter().find(|class| class.name == name.name) else {
            self.names.id.set("NO_DATA");
            return Ok(self);
        };
        self.names.id.set(id);
        self.worker_classes.set(class.worker_classes.clone());
        self.variables_schema.set(class.schemas().to_string());
        self.variables_template.set(class.template().to_string());
        Ok(self)
    }
}

/// A Tanzu Kubernetes cluster as it is now, with all its node pools and variables.
#[derive(Model)]
struct ClusterLookup {
    #[tf(flatten)]
    names: Names,
    /// As in the resource.
    #[tf(plain)]
    meta: Computed<Vec<Meta>>,
    /// As in the resource.
    #[tf(plain)]
    spec: Computed<Vec<Spec>>,
    /// Always null.
    #[tf(plain)]
    timeout_policy: Computed<Vec<TimeoutPolicy>>,
}

impl DataSource for ClusterLookup {
    type Provider = Tmc;
    const TYPE_NAME: &str = "tanzu-mission-control_tanzu_kubernetes_cluster";

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let Cluster { names, meta, spec, .. } =
            Cluster::find(self.names, tmc, cx).await.at(Names::ATTR.name)?;
        let meta = Computed::Known(meta.known().into_iter().cloned().collect());
        Ok(Self { names, meta, spec: Computed::Known(vec![spec]), timeout_policy: Computed::Null })
    }
}

/// A management cluster.
#[derive(Model)]
struct ManagementCluster {
    /// Its unique id.
    id: Computed<String>,
    /// Its name.
    name: String,
    /// The organisation.
    org_id: Option<String>,
    /// Unused.
    #[tf(default = "15m0s")]
    ready_wait_timeout: String,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
    /// Its settings.
    #[tf(block)]
    spec: Computed<ManagementSpec>,
    /// Unused.
    #[tf(block)]
    register_management_cluster: Option<Registration>,
    /// `phase`, `health`, `region`, `k8s_version`, `k8s_provider_type`, `k8s_provider_version`,
    /// `infra_provider`, `registration_url` and `last_update`.
    status: Computed<Strings>,
}

#[derive(Model)]
struct ManagementSpec {
    /// The group that its clusters join by default.
    #[tf(api = "defaultClusterGroup")]
    cluster_group: String,
    /// The kind of Kubernetes that it provides.
    kubernetes_provider_type: String,
    /// Its image registry.
    image_registry: Option<String>,
    /// Its proxy.
    #[tf(api = "proxyName")]
    management_proxy_name: Option<String>,
    /// The default image registry of its clusters.
    #[tf(api = "defaultWorkloadClusterImageRegistry")]
    managed_workload_cluster_image_registry: Option<String>,
    /// The default proxy of its clusters.
    #[tf(api = "defaultWorkloadClusterProxyName")]
    managed_workload_cluster_proxy_name: Option<String>,
}

#[derive(Model)]
struct Registration {
    /// Unused.
    tkgm_kubeconfig_file: Option<String>,
    /// Unused.
    tkgm_kubeconfig_raw: Option<Secret>,
    /// Unused.
    tkgm_description: Option<String>,
}

impl DataSource for ManagementCluster {
    type Provider = Tmc;
    const TYPE_NAME: &str = "tanzu-mission-control_management_cluster";

    async fn read(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let query = self
            .org_id
            .iter()
            .filter(|id| !id.is_empty())
            .map(|id| ("fullName.orgId", id.clone()))
            .collect();
        // The registration URL carries a token.
        let address =
            Address { query, confidential: true, ..Address::management_cluster(&self.name) };
        let missing = || {
            Error::new(format!("There is no management cluster {:?}", self.name))
                .at(Self::ATTR.name)
        };
        let live = tmc.api.get(cx, &address).await?.ok_or_else(missing)?;
        self.id.set(text(&live["meta"]["uid"]));
        self.meta = Computed::Known(from_json_with_zeros(&live["meta"], self.meta.known())?);
        self.spec = Computed::Known(from_json_with_zeros(&live["spec"], None)?);
        let status = &live["status"];
        let last_update =
            text(&status["lastUpdate"]).parse::<jiff::Timestamp>().map(|time| format!("{time:.3}"));
        let members = [
            ("phase", text(&status["phase"])),
            ("health", text(&status["health"])),
            ("region", text(&status["region"])),
            ("k8s_version", text(&status["kubeServerVersion"])),
            ("k8s_provider_type", text(&status["kubernetesProvider"]["type"])),
            ("k8s_provider_version", text(&status["kubernetesProvider"]["version"])),
            ("infra_provider", text(&status["infrastructureProvider"])),
            ("registration_url", text(&status["registrationUrl"])),
            ("last_update", last_update.unwrap_or_default()),
        ];
        self.status.set(members.map(|(name, value)| (name.to_owned(), value)));
        Ok(self)
    }
}
