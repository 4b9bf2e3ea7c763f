//! The OpenAPI file that `openapi.path` names.

use std::collections::HashMap;

use interlock_goyaml::{Body, Node, Text, read_json, read_v2};

use crate::base::error::{Result, fail};
use crate::nodes::tree::{self, Kind};
use crate::resource::gvk::Gvk;

const KINDS: &str = "x-kubernetes-group-version-kind";

type Key = [Text; 3];

pub(super) struct Custom {
    definitions: HashMap<Text, Node>,
    definition_names: HashMap<Key, Text>,
    namespaced: HashMap<Key, bool>,
}

fn key_of(gvk: Gvk) -> Key {
    [gvk.group, gvk.version, gvk.kind].map(Text::new)
}

fn key_in(extension: &Node) -> Key {
    ["group", "version", "kind"].map(|part| extension.get(part).map(tree::text).unwrap_or_default())
}

impl Custom {
    pub fn parse(content: &[u8]) -> Result<Self> {
        let mut root =
            if content.starts_with(b"{") { read_json(content) } else { read_v2(content) }?;
        if Kind::Map.check(&root).is_err() {
            fail!("invalid schema file: expected an OpenAPI v2 document");
        }
        let mut namespaced = HashMap::new();
        for path in root.get("paths").map_or(&[][..], Node::entries) {
            if let Some(kind) = path.value.get("get").and_then(|get| get.get(KINDS)) {
                *namespaced.entry(key_in(kind)).or_default() |=
                    path.key.contains("namespaces/{namespace}");
            }
        }
        let (mut definitions, mut definition_names) = (HashMap::new(), HashMap::new());
        if let Some(Body::Map(entries)) = root.remove("definitions").map(|all| all.body) {
            for entry in entries {
                for kind in entry.value.get(KINDS).map_or(&[][..], Node::items) {
                    definition_names.insert(key_in(kind), entry.key.clone());
                }
                definitions.insert(entry.key, entry.value);
            }
        }
        Ok(Self { definitions, definition_names, namespaced })
    }

    pub fn is_cluster_scoped(&self, gvk: Gvk) -> bool {
        self.namespaced.get(&key_of(gvk)) == Some(&false)
    }

    pub fn of_kind(&self, gvk: Gvk) -> Option<&Node> {
        self.of_definition(self.definition_names.get(&key_of(gvk))?)
    }

    pub fn of_definition(&self, name: &str) -> Option<&Node> {
        self.definitions.get(name)
    }
}
