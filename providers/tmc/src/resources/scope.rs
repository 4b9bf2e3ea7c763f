//! Whether an object is for one cluster or for a group, and where that puts it in the API.

use interlock::text::given;
use interlock::{Model, Result, bail};

use crate::api::{ClusterName, Parent, check_name};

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

#[derive(Clone, Default, Model)]
pub struct ClusterScope {
    /// The cluster's name.
    #[tf(check = check_name)]
    name: String,
    /// Its management cluster.
    #[tf(default = ATTACHED.to_owned())]
    management_cluster_name: String,
    /// Its provisioner.
    #[tf(default = ATTACHED.to_owned())]
    provisioner_name: String,
}

#[derive(Clone, Model)]
pub struct GroupScope {
    /// The group's name.
    #[tf(check = check_name)]
    pub name: String,
}

/// Lists the objects of this type in one cluster or one cluster group.
#[derive(Clone, Model)]
pub struct ScopeNames {
    /// The cluster group. Give this or `cluster_name`.
    cluster_group_name: Option<String>,
    /// The cluster's management cluster, if not `attached`.
    management_cluster_name: Option<String>,
    /// The cluster's provisioner, if not `attached`.
    provisioner_name: Option<String>,
    /// The cluster.
    cluster_name: Option<String>,
}

impl ClusterScope {
    pub fn new(cluster: ClusterName<'_>) -> Self {
        Self {
            name: cluster.name.to_owned(),
            management_cluster_name: cluster.management_cluster.to_owned(),
            provisioner_name: cluster.provisioner.to_owned(),
        }
    }

    pub fn cluster(&self) -> ClusterName<'_> {
        ClusterName::new(&self.management_cluster_name, &self.provisioner_name, &self.name)
    }
}

impl Scope {
    /// Validation demands one of the two blocks. Without either, the blank name fails any request.
    pub fn parent(&self) -> Parent<'_> {
        match (&self.cluster, &self.cluster_group) {
            (Some(scope), _) => Parent::Cluster(scope.cluster()),
            (None, Some(group)) => Parent::Group(&group.name),
            (None, None) => Parent::Group(""),
        }
    }

    pub fn names(&self) -> ScopeNames {
        let cluster = self.cluster.as_ref();
        ScopeNames {
            cluster_group_name: self.cluster_group.as_ref().map(|group| group.name.clone()),
            management_cluster_name: cluster.map(|it| it.management_cluster_name.clone()),
            provisioner_name: cluster.map(|it| it.provisioner_name.clone()),
            cluster_name: cluster.map(|it| it.name.clone()),
        }
    }
}

impl ScopeNames {
    pub fn scope(&self) -> Result<Scope> {
        let mut scope = Scope::default();
        match (given(&self.cluster_name), given(&self.cluster_group_name)) {
            (Some(name), None) => {
                let management_cluster = given(&self.management_cluster_name).unwrap_or(ATTACHED);
                let provisioner = given(&self.provisioner_name).unwrap_or(ATTACHED);
                let cluster = ClusterName::new(management_cluster, provisioner, name);
                scope.cluster = Some(ClusterScope::new(cluster));
            }
            (None, Some(name)) => scope.cluster_group = Some(GroupScope { name: name.to_owned() }),
            _ => bail!("Give exactly one of `cluster_name` and `cluster_group_name`"),
        }
        Ok(scope)
    }
}
