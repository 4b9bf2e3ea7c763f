//! Naming a cluster, and finding it by that name.

use interlock::check::not_blank;
use interlock::{Computed, Cx, Identified, Listed, Model, Result, Results};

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

/// Lists the clusters of one provisioner.
#[derive(Model)]
pub struct Filter {
    /// The management cluster.
    #[tf(check = not_blank)]
    management_cluster_name: String,
    /// The provisioner within it.
    #[tf(check = not_blank)]
    provisioner_name: String,
}

impl Listed for Cluster {
    type Filter = Filter;

    async fn list(filter: Filter, tmc: &Tmc, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let Filter { management_cluster_name, provisioner_name } = &filter;
        let any = ClusterName {
            management_cluster: management_cluster_name,
            provisioner: provisioner_name,
            name: "",
        };
        let identity = |name| Identity {
            management_cluster_name: management_cluster_name.clone(),
            provisioner_name: provisioner_name.clone(),
            name,
        };
        let names = tmc.api.names_beside(cx, &any.cluster()).await?;
        results.extend(names.into_iter().map(identity).collect()).await
    }
}
