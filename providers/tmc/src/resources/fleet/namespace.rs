//! `tanzu-mission-control_namespace`.

use interlock::mapping::{overlay, to_json};
use interlock::{Computed, Config, Cx, Model, Name, Result, Warning, bail};
use serde_json::Value;

use super::Kind;
use super::identity::{ClusterFilter, NameInCluster};
use crate::Tmc;
use crate::api::{Address, ClusterName, Parent, check_name};
use crate::codecs::OMIT_ZERO;
use crate::free_form::{object_at, text};
use crate::meta::Strings;
use crate::resources::scope::ATTACHED;

const DEFAULT_WORKSPACE: &str = "default";

/// A namespace of a cluster that TMC manages. Deleting one deletes the workloads in it.
#[derive(Clone, Default, Model)]
pub struct Namespace {
    #[tf(flatten)]
    names: Names,
    /// Its settings. No change to them replaces the namespace. Without the block, the defaults hold.
    #[tf(block, canonical = Spec::canonical)]
    spec: Option<Spec>,
    /// `phase` and `phase_info`. An apply does not wait for the phase `READY`.
    #[tf(local)]
    status: Computed<Strings>,
}

#[derive(Clone, Default, Model)]
pub struct Names {
    /// The cluster's management cluster.
    #[tf(replace, default = ATTACHED.to_owned(), local)]
    management_cluster_name: String,
    /// The cluster's provisioner.
    #[tf(replace, default = ATTACHED.to_owned(), local)]
    provisioner_name: String,
    /// The cluster.
    #[tf(replace, check = check_name, local)]
    cluster_name: String,
    /// The namespace's name.
    #[tf(replace, check = check_dns_label, local)]
    name: String,
}

#[derive(Clone, Model, PartialEq)]
struct Spec {
    /// The workspace that it belongs to.
    #[tf(default = DEFAULT_WORKSPACE.to_owned(), check = check_name)]
    workspace_name: String,
    /// Take over a namespace that the cluster already has. It counts only at creation.
    #[tf(default = false, codec = OMIT_ZERO)]
    attach: bool,
}

fn check_dns_label(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let has_outer_hyphen = name.starts_with('-') || name.ends_with('-');
    if !(1..=63).contains(&name.len()) || !name.chars().all(is_allowed) || has_outer_hyphen {
        bail!("expected 1 to 63 lower-case letters, digits and inner hyphens, but found {name:?}");
    }
    Ok(())
}

impl Default for Spec {
    fn default() -> Self {
        Self { workspace_name: DEFAULT_WORKSPACE.to_owned(), attach: false }
    }
}

impl Spec {
    /// Makes a block of defaults the same as no block.
    fn canonical(&self) -> String {
        if *self == Self::default() { String::new() } else { to_json(self).to_string() }
    }
}

impl Names {
    fn new(cluster: ClusterName<'_>, name: &str) -> Self {
        Self {
            management_cluster_name: cluster.management_cluster.to_owned(),
            provisioner_name: cluster.provisioner.to_owned(),
            cluster_name: cluster.name.to_owned(),
            name: name.to_owned(),
        }
    }

    fn cluster(&self) -> ClusterName<'_> {
        ClusterName::new(&self.management_cluster_name, &self.provisioner_name, &self.cluster_name)
    }

    pub fn address(&self) -> Address {
        Parent::Cluster(self.cluster()).child("namespace", &["namespaces"], None, &self.name)
    }
}

impl Kind for Namespace {
    const TYPE_NAME: &str = "tanzu-mission-control_namespace";
    const IMPORT_ID: &[&str] =
        &["{management_cluster_name}/{provisioner_name}/{cluster_name}/{name}"];
    /// A replacement would delete the workloads of an attached namespace.
    const MAY_BE_TAINTED: bool = false;
    type Identity = NameInCluster;
    type Filter = ClusterFilter;

    fn name(&self) -> Name {
        Name::new("Namespace", format!("{}/{}", self.names.cluster().id(), self.names.name))
    }

    fn address(&self) -> Address {
        self.names.address()
    }

    fn identity(&self) -> NameInCluster {
        NameInCluster::new(self.names.cluster(), &self.names.name)
    }

    fn from_identity(id: NameInCluster) -> Result<Self> {
        Ok(Self { names: Names::new(id.cluster(), &id.name), ..Self::default() })
    }

    async fn list(filter: ClusterFilter, tmc: &Tmc, cx: &Cx) -> Result<Vec<NameInCluster>> {
        let any = Names::new(filter.cluster(), "");
        let names = tmc.api.names_beside(cx, &any.address()).await?;
        Ok(names.iter().map(|name| NameInCluster::new(filter.cluster(), name)).collect())
    }

    fn named_by(values: &Config<Self>) -> Option<Self> {
        Some(Self { names: values.part::<Names>().known()?, ..Self::default() })
    }

    fn write(&self, _prior: Option<&Self>, live: &mut Value) {
        let mut spec = self.spec.clone().unwrap_or_default();
        if !live.is_null() {
            spec.attach = live["spec"]["attach"] == true;
        }
        overlay(object_at(live, &["spec"]), None, &spec);
    }

    fn read_status(&mut self, status: &Value, cx: &Cx) -> Result<()> {
        let phase = text(&status["phase"]);
        let info = text(&status["phaseInfo"]);
        if phase == "ERROR" {
            cx.warn(Warning::new(format!("{} is in phase ERROR", self.name())).hint(&info));
        }
        self.status.set([("phase".to_owned(), phase), ("phase_info".to_owned(), info)]);
        Ok(())
    }

    fn keep_stored_values(&mut self, state: &Self) {
        let mut spec = self.spec.take().unwrap_or_default();
        spec.attach = state.spec.as_ref().is_some_and(|stored| stored.attach);
        if state.spec.is_some() || spec != Spec::default() {
            self.spec = Some(spec);
        }
    }
}
