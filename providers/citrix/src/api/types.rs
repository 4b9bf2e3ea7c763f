//! Replies. Any member may be missing or null.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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

impl Fault {
    pub fn is_healthy(&self) -> bool {
        matches!(self.state.as_str(), "" | "None")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason.as_str() {
            "" => f.write_str(&self.state),
            reason => write!(f, "{}: {reason}", self.state),
        }
    }
}

/// A zone or a connection, with all its members, for the mapping to read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LiveObject {
    pub id: String,
    pub name: String,
    pub metadata: Vec<Pair>,
    pub fault: Fault,
    /// The members other than those above.
    #[serde(flatten)]
    pub members: Map<String, Value>,
}

impl LiveObject {
    pub fn member(&self, name: &str) -> &Value {
        self.members.get(name).unwrap_or(&Value::Null)
    }

    /// The text of a member, or `""` if it has none.
    pub fn text(&self, name: &str) -> &str {
        self.member(name).as_str().unwrap_or_default()
    }

    /// The id of a cloud zone's resource location.
    pub fn location_id(&self) -> Option<&str> {
        self.member("ResourceLocation")["Id"].as_str().filter(|id| !id.is_empty())
    }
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

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Pair {
    pub name: String,
    pub value: String,
}

impl Pair {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}
