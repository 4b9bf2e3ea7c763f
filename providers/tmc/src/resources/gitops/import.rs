//! Naming an object of a cluster or group, and finding it by that name.

use interlock::text::given;
use interlock::{Cx, Identified, Model, Result, bail};

use super::scope::{ATTACHED, Scope};
use super::{Kind, Scoped};
use crate::Tmc;
use crate::api::ClusterName;

#[derive(Model)]
pub struct Identity {
    /// The object's name.
    name: String,
    /// Its namespace, if its type has one.
    namespace_name: Option<String>,
    /// Its cluster group. Give this or `cluster_name`.
    cluster_group_name: Option<String>,
    /// Its cluster.
    cluster_name: Option<String>,
    /// That cluster's management cluster, if not `attached`.
    management_cluster_name: Option<String>,
    /// That cluster's provisioner, if not `attached`.
    provisioner_name: Option<String>,
}

impl Identity {
    fn new(scope: &Scope, namespace: Option<&str>, name: &str) -> Self {
        let cluster = scope.cluster();
        Self {
            name: name.to_owned(),
            namespace_name: namespace.map(str::to_owned),
            cluster_group_name: scope.group().ok().map(str::to_owned),
            cluster_name: cluster.map(|cluster| cluster.name.to_owned()),
            management_cluster_name: cluster.map(|cluster| cluster.management_cluster.to_owned()),
            provisioner_name: cluster.map(|cluster| cluster.provisioner.to_owned()),
        }
    }

    fn scope(&self) -> Result<Scope> {
        Ok(match (given(&self.cluster_name), given(&self.cluster_group_name)) {
            (Some(name), None) => Scope::of_cluster(ClusterName {
                management_cluster: given(&self.management_cluster_name).unwrap_or(ATTACHED),
                provisioner: given(&self.provisioner_name).unwrap_or(ATTACHED),
                name,
            }),
            (None, Some(name)) => Scope::of_group(name),
            _ => bail!("Give the identity exactly one of `cluster_name` and `cluster_group_name`"),
        })
    }
}

impl<K: Kind> Identified for Scoped<K> {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = if K::IS_NAMESPACED {
        &[
            "cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}/{namespace_name}/{name}",
            "cluster_group/{cluster_group_name}/{namespace_name}/{name}",
        ]
    } else {
        &[
            "cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}/{name}",
            "cluster_group/{cluster_group_name}/{name}",
        ]
    };

    fn identity(&self) -> Option<Identity> {
        Some(Identity::new(&self.common.scope, self.namespace().as_deref(), &self.common.name))
    }

    async fn locate(identity: Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let mut found = Self::default();
        found.common.scope = identity.scope()?;
        match (found.kind.namespaced(), given(&identity.namespace_name)) {
            (Some(namespaced), Some(name)) => namespaced.namespace_name = name.to_owned(),
            (None, None) => {}
            (Some(_), None) => bail!("The identity of a {} needs `namespace_name`", K::TYPE_NAME),
            (None, Some(_)) => {
                bail!("A {} has no namespace; remove `namespace_name`", K::TYPE_NAME)
            }
        }
        found.common.name = identity.name;
        found.absorb(tmc.api.existing(cx, &found.address()?).await?)?;
        Ok(found)
    }
}
