//! A cluster's `spec`, and its JSON apart from variables and node pools.

use std::collections::HashSet;

use interlock::check::{between, not_blank};
use interlock::{Computed, Cx, Model, Result, Stamp, bail};
use serde_json::{Value, json};

use super::variables::{self, from_list, prune};
use crate::api::stamp;
use crate::json::{is_empty, list, text};
use crate::meta::Tags;

#[derive(Clone, Default, Model)]
pub struct Spec {
    /// The group that the cluster belongs to.
    #[tf(default = "default")]
    cluster_group_name: String,
    /// The name of a proxy configuration in TMC.
    proxy_name: Option<String>,
    /// The name of an image registry in TMC.
    image_registry: Option<String>,
    /// Whether TMC manages the cluster.
    #[tf(stable)]
    tmc_managed: Computed<bool>,
    /// A kubeconfig that signs in through the Tanzu CLI, in base64.
    #[tf(stable, mask)]
    pub kubeconfig: Computed<String>,
    /// The cluster's shape.
    #[tf(block)]
    pub topology: Topology,
}

#[derive(Clone, Default, Model)]
pub struct Topology {
    /// The Kubernetes version.
    pub version: String,
    /// The cluster class. When omitted, the service picks it.
    #[tf(optional, stable)]
    pub cluster_class: Computed<String>,
    /// The class's variables, as a JSON object. What the service adds causes no difference and is kept.
    #[tf(check = variables::check, canonical = variables::canonical)]
    pub cluster_variables: String,
    /// The core add-ons. When omitted, the service picks them.
    #[tf(block)]
    core_addon: Computed<Vec<Addon>>,
    /// The address ranges. The service fills in what is omitted.
    #[tf(block)]
    network: Computed<Network>,
    /// The control plane.
    #[tf(block)]
    pub control_plane: ControlPlane,
    /// The node pools, matched by name. Pools that are not listed are left alone.
    #[tf(block(min = 1), check = check_pool_names)]
    pub nodepool: Vec<Pool>,
}

#[derive(Clone, Model)]
struct Addon {
    /// The kind of add-on, such as `cni`.
    r#type: String,
    /// Its provider, such as `antrea`.
    provider: String,
}

#[derive(Clone, Model)]
struct Network {
    /// The ranges for pods.
    #[tf(optional, stable)]
    pod_cidr_blocks: Computed<Vec<String>>,
    /// The ranges for services.
    #[tf(optional, stable)]
    service_cidr_blocks: Computed<Vec<String>>,
    /// The DNS domain of services.
    #[tf(optional, stable)]
    service_domain: Computed<String>,
}

/// What the control plane and a node pool both have.
#[derive(Clone, Default, Model)]
pub struct Nodes {
    /// How many nodes there are.
    #[tf(check = between(0, i64::from(i32::MAX)))]
    replicas: i64,
    /// Variables that differ for these nodes, as a JSON object.
    #[tf(check = variables::check, canonical = variables::canonical)]
    pub overrides: Option<String>,
    /// The operating system. When omitted, the service picks it.
    #[tf(block)]
    os_image: Computed<OsImage>,
}

#[derive(Clone, Model)]
struct OsImage {
    /// The system, such as `ubuntu`.
    name: String,
    /// Its version.
    version: String,
    /// The architecture, such as `amd64`.
    arch: String,
}

#[derive(Clone, Default, Model)]
pub struct ControlPlane {
    #[tf(flatten)]
    pub nodes: Nodes,
    /// The labels and annotations of its machines.
    #[tf(block)]
    meta: Computed<PlaneMeta>,
}

#[derive(Clone, Default, Model)]
struct PlaneMeta {
    #[tf(flatten)]
    tags: Tags,
    /// Unused.
    description: Option<String>,
    /// Always empty.
    #[tf(stable)]
    uid: Computed<String>,
    /// Always empty.
    #[tf(stable)]
    resource_version: Computed<String>,
}

#[derive(Clone, Default, Model)]
pub struct Pool {
    /// The pool's name.
    #[tf(key, check = not_blank)]
    pub name: String,
    /// What it is for.
    description: Option<String>,
    /// Its nodes.
    #[tf(block)]
    pub spec: PoolSpec,
}

#[derive(Clone, Default, Model)]
pub struct PoolSpec {
    /// One of the cluster class's worker classes.
    pub worker_class: String,
    /// The failure domain of its nodes.
    failure_domain: Option<String>,
    #[tf(flatten)]
    pub nodes: Nodes,
    /// The labels and annotations of its machines.
    #[tf(block)]
    meta: Computed<Tags>,
}

fn check_pool_names(pools: &[Pool]) -> Result<()> {
    let mut names = HashSet::new();
    pools
        .iter()
        .find(|pool| !names.insert(&pool.name))
        .map_or(Ok(()), |pool| bail!("there are two pools called {:?}", pool.name))
}

/// How much of the service's variables a read takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Take {
    /// Those that the state mentions.
    Ours,
    All,
}

fn absorb_variables(ours: &mut String, live: &Value, take: Take) {
    let (live, parsed) = (from_list(live), variables::parse(ours).unwrap_or_default());
    let seen = if take == Take::All { live } else { prune(&live, &parsed) };
    if seen != parsed {
        *ours = seen.to_string();
    }
}

/// A block that was written stays, even if the service has nothing for it.
fn absorb_tags<T: Clone + Default>(block: &mut Computed<T>, live: &Value, absorb: impl Fn(&mut T)) {
    let is_tagged = !is_empty(&live["labels"]) || !is_empty(&live["annotations"]);
    let mut ours = block.known().cloned().or(is_tagged.then(T::default));
    ours.iter_mut().for_each(absorb);
    *block = ours.into();
}

impl Nodes {
    fn to_json(&self, tags: Option<&Tags>) -> Value {
        let image = self
            .os_image
            .known()
            .map(|os| json!({ "name": os.name, "version": os.version, "arch": os.arch }));
        json!({ "replicas": self.replicas, "osImage": image, "metadata": tags.map(Tags::to_json) })
    }

    fn absorb(&mut self, live: &Value, take: Take) {
        let image = &live["osImage"];
        let os_image = OsImage {
            name: text(&image["name"]),
            version: text(&image["version"]),
            arch: text(&image["arch"]),
        };
        self.os_image = (!is_empty(image)).then_some(os_image).into();
        self.replicas = live["replicas"].as_i64().unwrap_or(0);
        absorb_variables(self.overrides.get_or_insert_default(), &live["overrides"], take);
    }
}

impl Spec {
    pub fn to_json(&self) -> Value {
        let Topology { version, cluster_class, core_addon, network, control_plane: plane, .. } =
            &self.topology;
        let addons = core_addon
            .known()
            .into_iter()
            .flatten()
            .map(|a| json!({ "type": a.r#type, "provider": a.provider }));
        let network = network.known().map(|network| {
            json!({
                "pods": { "cidrBlocks": network.pod_cidr_blocks.known() },
                "services": { "cidrBlocks": network.service_cidr_blocks.known() },
                "serviceDomain": network.service_domain.known(),
            })
        });
        json!({
            "clusterGroupName": self.cluster_group_name,
            "proxyName": self.proxy_name,
            "imageRegistry": self.image_registry,
            "topology": {
                "version": version,
                "clusterClass": cluster_class.known(),
                "coreAddons": addons.collect::<Vec<_>>(),
                "network": network,
                "controlPlane": plane.nodes.to_json(plane.meta.known().map(|meta| &meta.tags)),
            },
        })
    }

    pub fn absorb(&mut self, live: &Value, take: Take) {
        self.cluster_group_name = text(&live["clusterGroupName"]);
        self.proxy_name = Some(text(&live["proxyName"]));
        self.image_registry = Some(text(&live["imageRegistry"]));
        self.tmc_managed.set(live["tmcManaged"] == true);
        self.topology.absorb(&live["topology"], take);
    }
}

impl Topology {
    fn absorb(&mut self, live: &Value, take: Take) {
        self.version = text(&live["version"]);
        self.cluster_class.set(text(&live["clusterClass"]));
        absorb_variables(&mut self.cluster_variables, &live["variables"], take);

        let mut addons: Vec<Addon> = list(&live["coreAddons"])
            .iter()
            .map(|a| Addon { r#type: text(&a["type"]), provider: text(&a["provider"]) })
            .collect();
        if let Some(ours) = self.core_addon.known() {
            let place = |addon: &Addon| ours.iter().position(|ours| ours.r#type == addon.r#type);
            addons.retain(|addon| place(addon).is_some());
            addons.sort_by_key(place);
        }
        self.core_addon.set(addons);

        let network = &live["network"];
        let ranges = |kind: &str| {
            Computed::Known(list(&network[kind]["cidrBlocks"]).iter().map(text).collect())
        };
        let seen = Network {
            pod_cidr_blocks: ranges("pods"),
            service_cidr_blocks: ranges("services"),
            service_domain: Computed::Known(text(&network["serviceDomain"])),
        };
        self.network =
            (self.network.known().is_some() || !is_empty(network)).then_some(seen).into();

        let plane = &live["controlPlane"];
        self.control_plane.nodes.absorb(plane, take);
        absorb_tags(&mut self.control_plane.meta, &plane["metadata"], |meta| {
            meta.tags.absorb(&plane["metadata"]);
            (meta.uid, meta.resource_version) =
                (Computed::Known(String::new()), Computed::Known(String::new()));
        });
    }

    /// Adds the pools that a killed run made for this resource.
    pub fn recover_pools(&mut self, live: &[Value], cx: &Cx) {
        for pool in live {
            let name = text(&pool["fullName"]["name"]);
            let is_ours = stamp(pool).and_then(Stamp::parse).is_some_and(|it| cx.owns_part(&it));
            let is_leaving = pool["status"]["phase"] == "DELETING";
            if is_ours && !is_leaving && self.nodepool.iter().all(|known| known.name != name) {
                self.nodepool.push(Pool { name, ..Pool::default() });
            }
        }
    }

    /// Keeps our pools in our order; one that is gone is dropped.
    pub fn absorb_pools(&mut self, live: &[Value], take: Take) {
        let name = |pool: &Value| text(&pool["fullName"]["name"]);
        if take == Take::All {
            self.nodepool =
                live.iter().map(|pool| Pool { name: name(pool), ..Pool::default() }).collect();
        }
        self.nodepool.retain_mut(|pool| {
            live.iter()
                .find(|live| name(live) == pool.name)
                .map(|live| pool.absorb(live, take))
                .is_some()
        });
    }
}

impl Pool {
    pub fn to_json(&self) -> Value {
        let mut spec = self.spec.nodes.to_json(self.spec.meta.known());
        spec["class"] = json!(self.spec.worker_class);
        spec["failureDomain"] = json!(self.spec.failure_domain);
        json!({ "meta": { "description": self.description }, "spec": spec })
    }

    fn absorb(&mut self, live: &Value, take: Take) {
        let spec = &live["spec"];
        self.description = Some(text(&live["meta"]["description"]));
        self.spec.worker_class = text(&spec["class"]);
        self.spec.failure_domain = Some(text(&spec["failureDomain"]));
        self.spec.nodes.absorb(spec, take);
        absorb_tags(&mut self.spec.meta, &spec["metadata"], |tags| tags.absorb(&spec["metadata"]));
    }
}
