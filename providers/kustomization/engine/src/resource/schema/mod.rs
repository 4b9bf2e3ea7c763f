//! What one build knows about kinds: their scope, and how their lists merge.

mod builtin;
mod custom;
mod scope;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use interlock_goyaml::{Node, read_json};

use self::builtin::Shape;
use self::custom::Custom;
use crate::base::error::{Result, fail};
use crate::resource::gvk::{Gvk, split_api_version};

/// Longer chains of `$ref` can only be loops.
const MAX_REFERENCES: usize = 32;

#[derive(Default)]
pub(crate) struct Schemas {
    /// Set by the first kustomization with an `openapi` field.
    chosen: OnceCell<Option<Custom>>,
    builtin: Cell<Builtin>,
}

/// A custom schema replaces the built-in one, unless kustomize had reached for that before.
#[derive(Clone, Copy, Default, PartialEq)]
enum Builtin {
    #[default]
    Unused,
    /// Wanted for a scope but not read yet, so it ends up on top of a custom one.
    Promised,
    /// Read for a merge, so a custom one ends up on top of it.
    Read,
}

/// The type of one node.
#[derive(Clone, Copy)]
pub(crate) enum Schema<'a> {
    Builtin(&'static Shape),
    Custom(&'a Node),
}

impl Schemas {
    /// Takes in a kustomization's `openapi` field. `read` gives the content of a path, and `label`
    /// its name in errors.
    pub fn choose(
        &self,
        openapi: &BTreeMap<String, String>,
        read: impl Fn(&str) -> Result<Vec<u8>>,
        label: impl Fn(&str) -> String,
    ) -> Result<()> {
        let file = openapi.get("path").map(|path| read(path).map(|content| (path, content)));
        let choice = match (file.transpose()?, openapi.get("version").map(String::as_str)) {
            _ if self.chosen.get().is_some() => return Ok(()),
            (None, None | Some("")) => return Ok(()),
            (None, Some("v1.21.2")) => None,
            (None, Some(_)) => fail!("the specified OpenAPI version is not built in; use v1.21.2"),
            (Some(_), Some(_)) => fail!("openapi cannot have both a version and a path"),
            (Some((path, content)), None) => {
                Some(Custom::parse(&content).map_err(|error| error.in_file(label(path)))?)
            }
        };
        self.chosen.get_or_init(|| choice);
        Ok(())
    }

    fn custom(&self) -> Option<&Custom> {
        self.chosen.get()?.as_ref()
    }

    pub fn is_cluster_scoped(&self, gvk: Gvk) -> bool {
        scope::is_cluster_scoped(gvk).unwrap_or_else(|| {
            if self.custom().is_none() && self.builtin.get() == Builtin::Unused {
                self.builtin.set(Builtin::Promised);
            }
            self.custom().is_some_and(|custom| custom.is_cluster_scoped(gvk))
        })
    }

    fn pick<'a>(
        &'a self,
        builtin: Option<&'static Shape>,
        custom: impl FnOnce(&'a Custom) -> Option<&'a Node>,
    ) -> Option<Schema<'a>> {
        let builtin = builtin.map(Schema::Builtin);
        let Some(file) = self.custom() else {
            self.builtin.set(Builtin::Read);
            return builtin;
        };
        let custom = custom(file).map(Schema::Custom);
        match self.builtin.get() {
            Builtin::Unused => custom,
            Builtin::Promised => builtin.or(custom),
            Builtin::Read => custom.or(builtin),
        }
    }

    /// The schema of a map that names its own type.
    pub fn of_object(&self, node: &Node) -> Option<Schema<'_>> {
        let (group, version) = split_api_version(node.get("apiVersion")?.value());
        let gvk = Gvk { group, version, kind: node.get("kind")?.value() };
        let found = self.pick(builtin::of_kind(gvk), |custom| custom.of_kind(gvk));
        builtin::of_kustomization(gvk).map(Schema::Builtin).or(found)
    }

    pub fn resolve<'a>(&'a self, node: &'a Node) -> Option<Schema<'a>> {
        let mut schema = Schema::Custom(node);
        for _ in 0..MAX_REFERENCES {
            let Schema::Custom(node) = schema else { return Some(schema) };
            let Some(reference) = node.get("$ref") else { return Some(schema) };
            let name = reference.text().strip_prefix("#/definitions/")?;
            schema = self.pick(builtin::of_definition(name), |file| file.of_definition(name))?;
        }
        None
    }

    pub fn field<'a>(&'a self, map: Schema<'a>, key: &str) -> Option<Schema<'a>> {
        match map {
            Schema::Builtin(Shape::Map(fields)) => {
                fields.iter().find(|(name, _)| *name == key).map(|field| Schema::Builtin(field.1))
            }
            Schema::Builtin(Shape::List(..)) => None,
            Schema::Custom(node) => {
                let named = node.get("properties").and_then(|properties| properties.get(key));
                let others = || node.get("additionalProperties").filter(|any| !any.is_scalar());
                self.resolve(named.or_else(others)?)
            }
        }
    }

    pub fn items<'a>(&'a self, list: Schema<'a>) -> Option<Schema<'a>> {
        match list {
            Schema::Builtin(Shape::List(_, items)) => Some(Schema::Builtin(items)),
            Schema::Custom(node) if node.get("type")?.text() == "array" => {
                self.resolve(node.get("items")?)
            }
            _ => None,
        }
    }
}

impl<'a> Schema<'a> {
    /// The keys that a list merges by; none for a set of scalars. `None` if it is replaced whole.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        let node = match self {
            Self::Builtin(Shape::List(keys, _)) => return Some(keys.to_vec()),
            Self::Builtin(Shape::Map(_)) => return None,
            Self::Custom(node) => node,
        };
        node.get("x-kubernetes-patch-strategy")?.text().split(',').find(|way| *way == "merge")?;
        Some(match node.get("x-kubernetes-list-map-keys") {
            Some(keys) => keys.items().iter().map(Node::text).collect(),
            None => node.get("x-kubernetes-patch-merge-key").map(Node::text).into_iter().collect(),
        })
    }
}

/// A schema written as JSON in the node's comment.
pub(crate) fn in_comment(node: &Node) -> Option<Node> {
    let comments = node.comments.as_ref()?;
    let comment = crate::base::text::or(&comments.line, &comments.head).trim_start_matches('#');
    read_json(comment.as_bytes()).ok().filter(|schema| {
        let is_schema_key = |key: &str| {
            key.starts_with("x-") || matches!(key, "type" | "$ref" | "properties" | "items")
        };
        schema.entries().iter().any(|entry| is_schema_key(&entry.key))
    })
}
