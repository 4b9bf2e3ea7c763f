//! The identities and filters that several kinds share.

use interlock::Model;

use crate::api::{ClusterName, check_name};
use crate::resources::scope::ATTACHED;

#[derive(Model)]
pub struct Named {
    /// Its name.
    pub name: String,
}

#[derive(Model)]
pub struct NameInCluster {
    /// The cluster's management cluster.
    #[tf(default = ATTACHED.to_owned())]
    management_cluster_name: String,
    /// The cluster's provisioner.
    #[tf(default = ATTACHED.to_owned())]
    provisioner_name: String,
    /// The cluster.
    cluster_name: String,
    /// The object's name.
    pub name: String,
}

impl NameInCluster {
    pub fn new(cluster: ClusterName<'_>, name: &str) -> Self {
        Self {
            management_cluster_name: cluster.management_cluster.to_owned(),
            provisioner_name: cluster.provisioner.to_owned(),
            cluster_name: cluster.name.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn cluster(&self) -> ClusterName<'_> {
        ClusterName::new(&self.management_cluster_name, &self.provisioner_name, &self.cluster_name)
    }
}

/// Lists the objects of this type in one cluster.
#[derive(Model)]
pub struct ClusterFilter {
    /// The cluster's name.
    #[tf(check = check_name)]
    cluster_name: String,
    /// Its management cluster.
    #[tf(default = ATTACHED.to_owned())]
    management_cluster_name: String,
    /// Its provisioner.
    #[tf(default = ATTACHED.to_owned())]
    provisioner_name: String,
}

impl ClusterFilter {
    pub fn cluster(&self) -> ClusterName<'_> {
        ClusterName::new(&self.management_cluster_name, &self.provisioner_name, &self.cluster_name)
    }
}
