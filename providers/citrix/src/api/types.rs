//! Replies. Any member may be missing or null.

use serde::Deserialize;

/// Something in a connection's tree: a region, a network, a host.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Node {
    pub id: String,
    pub name: String,
    pub full_name: String,
    pub resource_type: String,
    pub object_type_name: String,
    pub relative_path: String,
    #[serde(rename = "XDPath")]
    pub xd_path: String,
    pub superseded: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Hypervisor {
    pub id: String,
    pub name: String,
    #[serde(rename = "XDPath")]
    pub xd_path: String,
    pub connection_type: String,
    pub plugin_id: String,
    pub tenants: Vec<Node>,
    pub fault: Fault,
    /// Only in the list of all connections with their pools.
    pub resource_pools: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Fault {
    pub state: String,
    pub reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LivePool {
    pub id: String,
    pub name: String,
    pub connection_type: String,
    pub hypervisor_connection: Node,
    #[serde(rename = "VMTaggingEnabled")]
    pub vm_tagging: Option<bool>,
    pub use_local_storage_caching: bool,
    pub metadata: Vec<Pair>,
    pub region: Node,
    pub project: Node,
    pub virtual_network: Node,
    pub virtual_private_cloud: Node,
    pub availability_zone: Node,
    pub root_path: Node,
    pub subnets: Vec<Node>,
    pub networks: Vec<Node>,
    pub storage: Vec<Node>,
    pub temporary_storage: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Pair {
    pub name: String,
    pub value: String,
}
