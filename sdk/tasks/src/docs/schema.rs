//! The parts of `providers schema -json` that the pages show.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Provider {
    pub provider: Schema,
    #[serde(default)]
    pub resource_schemas: BTreeMap<String, Schema>,
    #[serde(default)]
    pub data_source_schemas: BTreeMap<String, Schema>,
    #[serde(default)]
    pub ephemeral_resource_schemas: BTreeMap<String, Schema>,
    /// Each is the schema of the `config` block, as an action's is.
    #[serde(default)]
    pub list_resource_schemas: BTreeMap<String, Schema>,
    #[serde(default)]
    pub action_schemas: BTreeMap<String, Schema>,
    #[serde(default)]
    pub functions: BTreeMap<String, Function>,
    #[serde(default)]
    pub resource_identity_schemas: BTreeMap<String, Identity>,
}

#[derive(Deserialize)]
pub struct Identity {
    pub attributes: BTreeMap<String, IdentityAttribute>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct IdentityAttribute {
    pub description: String,
    pub required_for_import: bool,
}

#[derive(Deserialize)]
pub struct Function {
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub parameters: Vec<Parameter>,
    pub variadic_parameter: Option<Parameter>,
    pub deprecation_message: Option<String>,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Deserialize)]
pub struct Schema {
    #[serde(default)]
    pub block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    pub description: String,
    pub deprecated: bool,
    pub deprecation_message: String,
    pub attributes: BTreeMap<String, Attribute>,
    pub block_types: BTreeMap<String, NestedBlock>,
}

impl Block {
    /// The message of a deprecated block, which is empty if the CLI reports none.
    pub fn deprecation(&self) -> Option<&str> {
        self.deprecated.then_some(self.deprecation_message.as_str())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attribute {
    pub r#type: Value,
    pub nested_type: Option<NestedType>,
    pub description: String,
    pub required: bool,
    pub optional: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
}

#[derive(Deserialize)]
pub struct NestedType {
    pub nesting_mode: Nesting,
    #[serde(flatten)]
    pub block: Block,
}

#[derive(Deserialize)]
pub struct NestedBlock {
    pub nesting_mode: Nesting,
    pub block: Block,
    #[serde(default)]
    pub min_items: u64,
    #[serde(default)]
    pub max_items: u64,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    Single,
    Group,
    List,
    Set,
    Map,
}
