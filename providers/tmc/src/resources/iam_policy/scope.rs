//! What an access policy applies to.

use interlock::Model;
use interlock::check::not_blank;

use crate::api::{Address, check_name};
use crate::resources::fleet::namespace;
use crate::resources::scope::{ClusterScope, GroupScope};

#[derive(Clone, Model)]
#[tf(exactly_one_of(organization, cluster_group, cluster, workspace, namespace))]
pub struct Scope {
    /// The whole organisation.
    #[tf(block)]
    organization: Option<Organization>,
    /// A cluster group.
    #[tf(block)]
    cluster_group: Option<GroupScope>,
    /// A cluster.
    #[tf(block)]
    cluster: Option<ClusterScope>,
    /// A workspace.
    #[tf(block)]
    workspace: Option<Workspace>,
    /// A namespace that TMC manages.
    #[tf(block)]
    pub namespace: Option<namespace::Names>,
}

#[derive(Clone, Model)]
struct Organization {
    /// The organisation's id.
    #[tf(check = not_blank)]
    org_id: String,
}

#[derive(Clone, Model)]
struct Workspace {
    /// The workspace's name.
    #[tf(check = check_name)]
    name: String,
}

impl Scope {
    /// The object that has the policy. Without any block, the blank name fails any request.
    pub fn address(&self) -> Address {
        match self {
            Self { organization: Some(it), .. } => Address::organization(&it.org_id),
            Self { cluster_group: Some(it), .. } => Address::group(&it.name),
            Self { cluster: Some(it), .. } => it.cluster().overview(),
            Self { workspace: Some(it), .. } => Address::workspace(&it.name),
            Self { namespace: Some(it), .. } => it.address(),
            _ => Address::workspace(""),
        }
    }
}
