//! Naming a cluster, and finding it by that name.

use std::str::FromStr;

use interlock::{Computed, Cx, Error, Identified, Model, Result, bail, text};

use super::{Cluster, Names, variables, write};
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

/// Reads an import ID.
impl FromStr for Identity {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let Some(parts) = text::split(id.trim(), '/').filter(|[_, _, name]| !name.contains('/'))
        else {
            bail!("Write the import ID as management cluster/provisioner/name");
        };
        let [management_cluster_name, provisioner_name, name] = parts.map(str::to_owned);
        Ok(Self { management_cluster_name, provisioner_name, name })
    }
}

impl Identified for Cluster {
    type Identity = Identity;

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
        write::record_nothing(&cluster, cx)?;
        Ok(cluster)
    }
}
