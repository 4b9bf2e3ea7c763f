//! Naming a cluster, and finding it by that name.

use interlock::{Computed, Cx, Identified, Model, Result};

use super::{Cluster, Names, change, variables};
use crate::Tmc;
use crate::api::ClusterName;

#[derive(Model)]
pub struct Identity {
    /// The management cluster.
    management_cluster_name: String,
    /// The provisioner within it.
    provisioner_name: String,
    /// The cluster's name.
    name: String,
}

impl Identified for Cluster {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{management_cluster_name}/{provisioner_name}/{name}"];

    fn identity(&self) -> Option<Identity> {
        let Names { management_cluster_name, provisioner_name, name, .. } = self.names.clone();
        Some(Identity { management_cluster_name, provisioner_name, name })
    }

    async fn locate(identity: Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let Identity { management_cluster_name, provisioner_name, name } = identity;
        let mut cluster = Self::find(
            Names { id: Computed::Null, management_cluster_name, provisioner_name, name },
            tmc,
            cx,
        )
        .await?;
        let class_name = cluster.spec.topology.cluster_class.known().cloned().unwrap_or_default();
        let classes =
            tmc.classes(cx, ClusterName { name: &class_name, ..cluster.names.borrow() }).await?;
        if let Some(class) = classes.iter().find(|class| class.name == class_name) {
            let variables = &mut cluster.spec.topology.cluster_variables;
            *variables = class.declared(&variables::parse(variables)?).to_string();
        }
        change::record_nothing(&cluster, cx)?;
        Ok(cluster)
    }
}
