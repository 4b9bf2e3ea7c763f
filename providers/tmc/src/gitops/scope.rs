//! Whether an object is for one cluster or for a group, and where that puts it in the API.

use interlock::{Config, Error, Model, Result};
use serde_json::{Value, json};

use crate::api::{Address, ClusterName};

#[derive(Clone, Default, Model)]
pub struct Scope {
    /// One cluster. Give this or `cluster_group`.
    #[tf(block)]
    cluster: Option<ClusterScope>,
    /// Every cluster of a group.
    #[tf(block)]
    cluster_group: Option<GroupScope>,
}

#[derive(Clone, Model)]
struct ClusterScope {
    /// The cluster's name.
    name: String,
    /// Its management cluster.
    #[tf(default = "attached")]
    management_cluster_name: String,
    /// Its provisioner.
    #[tf(default = "attached")]
    provisioner_name: String,
}

#[derive(Clone, Model)]
struct GroupScope {
    /// The group's name.
    name: String,
}

impl Scope {
    pub fn validate<M>(config: &Config<M>, scope: interlock::Attr<M, Self>) -> Result<()> {
        config.expect_one_of(scope.then(Self::ATTR.cluster), scope.then(Self::ATTR.cluster_group))
    }

    /// Splits an import ID into its scope and the names after it.
    pub fn from_id(id: &str) -> Option<(Self, Vec<&str>)> {
        let (cluster, cluster_group, rest) = match id.split('/').collect::<Vec<_>>()[..] {
            ["cluster", management, provisioner, name, ref rest @ ..] => {
                let (management_cluster_name, provisioner_name) =
                    (management.to_owned(), provisioner.to_owned());
                (
                    Some(ClusterScope {
                        name: name.to_owned(),
                        management_cluster_name,
                        provisioner_name,
                    }),
                    None,
                    rest.to_vec(),
                )
            }
            ["cluster_group", name, ref rest @ ..] => {
                (None, Some(GroupScope { name: name.to_owned() }), rest.to_vec())
            }
            _ => return None,
        };
        Some((Self { cluster, cluster_group }, rest))
    }

    fn cluster(&self) -> Option<ClusterName<'_>> {
        let ClusterScope { name, management_cluster_name, provisioner_name } =
            self.cluster.as_ref()?;
        Some(ClusterName {
            management_cluster: management_cluster_name,
            provisioner: provisioner_name,
            name,
        })
    }

    fn group(&self) -> Result<&str> {
        self.cluster_group
            .as_ref()
            .map(|group| group.name.as_str())
            .ok_or_else(|| Error::new("`scope` names no cluster or group"))
    }

    pub fn is_group(&self) -> bool {
        self.cluster.is_none()
    }

    /// The start of an import ID.
    pub fn id(&self) -> Result<String> {
        self.cluster().map_or_else(
            || Ok(format!("cluster_group/{}", self.group()?)),
            |cluster| Ok(format!("cluster/{}", cluster.id())),
        )
    }

    pub fn address(
        &self,
        envelope: &'static str,
        collection: &[&str],
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Address> {
        let (mut route, mut parent, mut query): (Vec<&str>, Value, _) = match self.cluster() {
            Some(cluster) => {
                let mut parent = cluster.parent();
                parent["clusterName"] = cluster.name.into();
                (vec!["clusters", cluster.name], parent, cluster.query())
            }
            None => (
                vec!["clustergroups", self.group()?],
                json!({ "clusterGroupName": self.group()? }),
                Vec::new(),
            ),
        };
        if let Some(namespace) = namespace {
            parent["namespaceName"] = namespace.into();
            if self.is_group() {
                // The word alone: a group's routes take the namespace from the query or body.
                route.push("namespace");
                query.push(("fullName.namespaceName", namespace.to_owned()));
            } else {
                route.extend(["namespaces", namespace]);
            }
        }
        route.extend(collection);
        Ok(Address { query, ..Address::new(envelope, &route, parent, name) })
    }
}
