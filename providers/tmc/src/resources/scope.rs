//! Whether an object is for one cluster or for a group, and where that puts it in the API.

use interlock::{Error, Model, Result};
use serde_json::{Value, json};

use crate::api::{Address, ClusterName};

/// The management cluster and provisioner of a cluster that TMC did not make.
pub const ATTACHED: &str = "attached";

#[derive(Clone, Default, Model)]
#[tf(exactly_one_of(cluster, cluster_group))]
pub struct Scope {
    /// One cluster.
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
    #[tf(default = ATTACHED.to_owned())]
    management_cluster_name: String,
    /// Its provisioner.
    #[tf(default = ATTACHED.to_owned())]
    provisioner_name: String,
}

#[derive(Clone, Model)]
struct GroupScope {
    /// The group's name.
    name: String,
}

impl Scope {
    pub fn of_cluster(cluster: ClusterName<'_>) -> Self {
        let cluster = ClusterScope {
            name: cluster.name.to_owned(),
            management_cluster_name: cluster.management_cluster.to_owned(),
            provisioner_name: cluster.provisioner.to_owned(),
        };
        Self { cluster: Some(cluster), cluster_group: None }
    }

    pub fn of_group(name: &str) -> Self {
        Self { cluster: None, cluster_group: Some(GroupScope { name: name.to_owned() }) }
    }

    pub fn cluster(&self) -> Option<ClusterName<'_>> {
        let ClusterScope { name, management_cluster_name, provisioner_name } =
            self.cluster.as_ref()?;
        Some(ClusterName {
            management_cluster: management_cluster_name,
            provisioner: provisioner_name,
            name,
        })
    }

    pub fn group(&self) -> Result<&str> {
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
