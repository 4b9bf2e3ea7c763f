//! What the API server's OpenAPI document says about patching.

use std::collections::{BTreeMap, HashMap, HashSet};

use interlock::{Error, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

/// More references in a row than this are taken for a cycle.
const MAX_HOPS: usize = 8;

/// The patch rules of one group version.
pub struct Schemas {
    /// The definition's name for each kind that takes a strategic merge patch.
    kinds: HashMap<Kind, String>,
    definitions: HashMap<String, Node>,
}

impl Schemas {
    /// Reads the server's answer to `/openapi/v3/apis/GROUP/VERSION`.
    pub fn parse(openapi_v3: &[u8]) -> Result<Self> {
        Self::read(openapi_v3).map_err(|error| {
            let line = error.line();
            let column = error.column();
            Error::new("The API server's OpenAPI document is not valid")
                .hint(format!("Reading stopped at line {line}, column {column}."))
        })
    }

    fn read(text: &[u8]) -> serde_json::Result<Self> {
        let document: Document = serde_json::from_slice(text)?;
        let operations = document.paths.into_values().filter_map(|path| path.patch);
        let strategic: HashSet<Kind> = operations
            .filter(|patch| patch.body.content.strategic.is_some())
            .filter_map(|patch| patch.kind)
            .collect();

        let mut schemas = Self { kinds: HashMap::new(), definitions: HashMap::new() };
        // The schemas of custom resources can be huge, and none of them is needed.
        if strategic.is_empty() {
            return Ok(schemas);
        }
        let Some(components) = document.components else {
            return Ok(schemas);
        };
        for (name, mut schema) in serde_json::from_str::<Components>(components.get())?.schemas {
            for kind in schema.kinds.drain(..).filter(|kind| strategic.contains(kind)) {
                schemas.kinds.insert(kind, name.clone());
            }
            schemas.definitions.extend(Node::compact(schema).map(|node| (name, node)));
        }
        Ok(schemas)
    }

    /// The shape of a kind, if it takes a strategic merge patch.
    pub(super) fn strategic(&self, api_version: &str, kind: &str) -> Option<Shape<'_>> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let kind = Kind { group: group.into(), version: version.into(), kind: kind.into() };
        let node = self.definitions.get(self.kinds.get(&kind)?);
        Some(Shape { schemas: Some(self), node, retains_keys: false })
    }
}

/// The patch rules at one place in an object. By default objects merge and lists are replaced.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape<'a> {
    schemas: Option<&'a Schemas>,
    node: Option<&'a Node>,
    retains_keys: bool,
}

impl<'a> Shape<'a> {
    pub fn field(self, name: &str) -> Self {
        let node = self.find(|node| node.fields.get(name)).or(self.find(|n| n.values.as_deref()));
        Self { node, retains_keys: node.is_some_and(|node| node.retains_keys), ..self }
    }

    /// A list's `retainKeys` is a rule for its entries.
    pub fn entry(self) -> Self {
        Self { node: self.find(|node| node.entries.as_deref()), ..self }
    }

    /// Whether this list merges entry by entry.
    pub fn merges(self) -> bool {
        self.node.is_some_and(|node| node.merges)
    }

    /// Whether this object is replaced whole.
    pub fn replaces(self) -> bool {
        self.node.is_some_and(|node| node.replaces)
    }

    /// Whether this object is a union, which keeps only the fields that the manifest declares.
    pub fn retains_keys(self) -> bool {
        self.retains_keys
    }

    /// The field that identifies this list's entries. A list of scalars has none.
    pub fn merge_key(self) -> Option<&'a str> {
        self.node?.merge_key.as_deref()
    }

    /// The first answer from this node or the definitions that it refers to.
    fn find(self, pick: impl Fn(&'a Node) -> Option<&'a Node>) -> Option<&'a Node> {
        let follow = |node: &&'a Node| self.schemas?.definitions.get(node.reference.as_ref()?);
        std::iter::successors(self.node, follow).take(MAX_HOPS).find_map(pick)
    }
}

#[derive(Default, PartialEq)]
struct Node {
    reference: Option<String>,
    fields: BTreeMap<String, Node>,
    values: Option<Box<Node>>,
    entries: Option<Box<Node>>,
    merge_key: Option<String>,
    merges: bool,
    replaces: bool,
    retains_keys: bool,
}

impl Node {
    /// Gives nothing for a schema with no bearing on patches, which is most of them.
    fn compact(schema: Schema) -> Option<Self> {
        let mut node = Self::default();
        node.merge(schema);
        (node != Self::default()).then_some(node)
    }

    fn merge(&mut self, schema: Schema) {
        for part in schema.all_of {
            self.merge(part);
        }
        if let Some(reference) = schema.reference {
            self.reference = reference.rsplit('/').next().map(str::to_owned);
        }
        for (name, field) in schema.properties {
            self.fields.extend(Self::compact(field).map(|node| (name, node)));
        }
        if let Some(Additional::Schema(values)) = schema.additional_properties {
            self.values = Self::compact(*values).map(Box::new);
        }
        if let Some(entries) = schema.items {
            self.entries = Self::compact(*entries).map(Box::new);
        }
        self.merge_key = schema.merge_key.or(self.merge_key.take());
        for strategy in schema.strategy.split(',') {
            self.merges |= strategy == "merge";
            self.replaces |= strategy == "replace";
            self.retains_keys |= strategy == "retainKeys";
        }
    }
}

#[derive(Deserialize)]
struct Document<'a> {
    paths: HashMap<String, Operations>,
    #[serde(borrow)]
    components: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Operations {
    patch: Option<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kind: Option<Kind>,
    #[serde(default, rename = "requestBody")]
    body: Body,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    content: MediaTypes,
}

#[derive(Default, Deserialize)]
struct MediaTypes {
    #[serde(rename = "application/strategic-merge-patch+json")]
    strategic: Option<IgnoredAny>,
}

#[derive(Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(default)]
struct Kind {
    group: String,
    version: String,
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Components {
    schemas: HashMap<String, Schema>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Schema {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    all_of: Vec<Schema>,
    properties: BTreeMap<String, Schema>,
    additional_properties: Option<Additional>,
    items: Option<Box<Schema>>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<String>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    strategy: String,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<Kind>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Additional {
    Schema(Box<Schema>),
    Flag(IgnoredAny),
}
