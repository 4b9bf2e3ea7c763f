//! A cluster's `spec`. Its variables are shared with the service and its node pools are objects of
//! their own, so the mapping leaves both alone.

use std::collections::HashSet;

use interlock::check::{between, not_blank};
use interlock::mapping::from_json_with_zeros;
use interlock::{Computed, Cx, Model, Result, Stamp, bail};
use serde_json::Value;

use super::variables::{self, from_list, prune};
use crate::api::stamp;
use crate::codecs::OMIT_ZERO;
use crate::free_form::text;
use crate::meta::Tags;

#[derive(Clone, Default, Model)]
pub struct Spec {
    /// The group that the cluster belongs to.
    #[tf(default = "default", exact)]
    cluster_group_name: String,
    /// The name of a proxy configuration in TMC.
    proxy_name: Option<String>,
    /// The name of an image registry in TMC.
    image_registry: Option<String>,
    /// Whether TMC manages the cluster.
    #[tf(stable)]
    tmc_managed: Computed<bool>,
    /// A kubeconfig that signs in through the Tanzu CLI, in base64.
    #[tf(stable, mask, local)]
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
    #[tf(check = variables::check, canonical = variables::canonical, local)]
    pub cluster_variables: String,
    /// The core add-ons. When omitted, the service picks them.
    #[tf(block, api = "coreAddons")]
    core_addon: Computed<Vec<Addon>>,
    /// The address ranges. The service fills in what is omitted.
    #[tf(block, codec = OMIT_ZERO)]
    network: Computed<Network>,
    /// The control plane.
    #[tf(block)]
    pub control_plane: ControlPlane,
    /// The node pools, matched by name. Pools that are not listed are left alone.
    #[tf(block(min = 1), check = check_pool_names, local)]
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
    #[tf(optional, stable, api = "pods.cidrBlocks")]
    pod_cidr_blocks: Computed<Vec<String>>,
    /// The ranges for services.
    #[tf(optional, stable, api = "services.cidrBlocks")]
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
    #[tf(check = variables::check, canonical = variables::canonical, local)]
    pub overrides: Option<String>,
    /// The operating system. When omitted, the service picks it.
    #[tf(block, exact, codec = OMIT_ZERO)]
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
    #[tf(block, api = "metadata", codec = OMIT_ZERO)]
    meta: Computed<PlaneMeta>,
}

#[derive(Clone, Default, Model)]
struct PlaneMeta {
    #[tf(flatten)]
    tags: Tags,
    /// Unused.
    #[tf(local)]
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
    #[tf(key, check = not_blank, local)]
    pub name: String,
    /// What it is for.
    #[tf(api = "meta.description")]
    description: Option<String>,
    /// Its nodes.
    #[tf(block)]
    pub spec: PoolSpec,
}

#[derive(Clone, Default, Model)]
pub struct PoolSpec {
    /// One of the cluster class's worker classes.
    #[tf(api = "class")]
    pub worker_class: String,
    /// The failure domain of its nodes.
    failure_domain: Option<String>,
    #[tf(flatten)]
    pub nodes: Nodes,
    /// The labels and annotations of its machines.
    #[tf(block, api = "metadata", codec = OMIT_ZERO)]
    meta: Computed<Tags>,
}

fn check_pool_names(pools: &[Pool]) -> Result<()> {
    let mut names = HashSet::new();
    for pool in pools {
        if !names.insert(&pool.name) {
            bail!("there are two pools called {:?}", pool.name);
        }
    }
    Ok(())
}

/// Which of the service's variables and pools a read stores.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    /// Those that the state mentions.
    InState,
    All,
}

fn read_variables(ours: &mut String, live: &Value, selection: Selection) {
    let parsed = variables::parse(ours).unwrap_or_default();
    let seen = match selection {
        Selection::InState => prune(&from_list(live), &parsed),
        Selection::All => from_list(live),
    };
    if seen != parsed {
        *ours = seen.to_string();
    }
}

impl Nodes {
    fn read_overrides(&mut self, live: &Value, selection: Selection) {
        read_variables(self.overrides.get_or_insert_default(), &live["overrides"], selection);
    }
}

impl Topology {
    pub fn read_variables(&mut self, live: &Value, selection: Selection) {
        read_variables(&mut self.cluster_variables, &live["variables"], selection);
        self.control_plane.nodes.read_overrides(&live["controlPlane"], selection);
    }

    /// Hides the add-ons of kinds that `prior` lacks, if it has any, and keeps its order.
    pub fn hide_other_addons(&mut self, prior: &Self) {
        if let (Computed::Known(addons), Some(ours)) =
            (&mut self.core_addon, prior.core_addon.known())
        {
            let place = |addon: &Addon| ours.iter().position(|ours| ours.r#type == addon.r#type);
            addons.retain(|addon| place(addon).is_some());
            addons.sort_by_key(place);
        }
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
    pub fn read_pools(&mut self, live: &[Value], selection: Selection) -> Result<()> {
        let name = |pool: &Value| text(&pool["fullName"]["name"]);
        if selection == Selection::All {
            self.nodepool =
                live.iter().map(|pool| Pool { name: name(pool), ..Pool::default() }).collect();
        }
        for ours in std::mem::take(&mut self.nodepool) {
            if let Some(live) = live.iter().find(|live| name(live) == ours.name) {
                let mut pool = from_json_with_zeros(live, Some(&ours))?;
                pool.spec.nodes.read_overrides(&live["spec"], selection);
                self.nodepool.push(pool);
            }
        }
        Ok(())
    }
}
