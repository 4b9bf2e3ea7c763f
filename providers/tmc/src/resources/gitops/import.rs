//! Naming an object of a cluster or group, and finding it by that name.

use interlock::text::given;
use interlock::{Cx, Error, Identified, Model, Result, bail};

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

/// Reads an import ID.
pub fn parse(id: &str, is_namespaced: bool) -> Result<Identity> {
    let malformed = || {
        let names = if is_namespaced { "NAMESPACE/NAME" } else { "NAME" };
        Error::new(format!(
            "Write the import ID as cluster/MANAGEMENT_CLUSTER/PROVISIONER/CLUSTER/{names} or cluster_group/GROUP/{names}"
        ))
    };
    let parts: Vec<&str> = id.trim().split('/').collect();
    let (scope, names) = match parts[..] {
        ["cluster", management_cluster, provisioner, name, ref names @ ..] => {
            (Scope::of_cluster(ClusterName { management_cluster, provisioner, name }), names)
        }
        ["cluster_group", name, ref names @ ..] => (Scope::of_group(name), names),
        _ => return Err(malformed()),
    };
    match (is_namespaced, names) {
        (true, [namespace, name]) => Ok(Identity::new(&scope, Some(namespace), name)),
        (false, [name]) => Ok(Identity::new(&scope, None, name)),
        _ => Err(malformed()),
    }
}

impl<K: Kind> Identified for Scoped<K> {
    type Identity = Identity;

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
        found.absorb(tmc.api.existing(cx, &found.address()?).await?);
        Ok(found)
    }
}
