//! What a build remembers about an object.
//!
//! kustomize keeps this in annotations, where patches, replacements and plugins can reach it. Here
//! it is a struct, which turns into those annotations only for steps that may look.

use interlock_goyaml::{Body, Entry, Node, Style, Tag, Text};

use crate::base::error::{Result, fail};
use crate::nodes::metadata;

pub(crate) const INTERNAL: &str = "internal.config.kubernetes.io/";

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// The oldest first.
    pub previous: Vec<Previous>,
    pub prefixes: Vec<Text>,
    pub suffixes: Vec<Text>,
    pub needs_hash: bool,
    /// Set on what a generator made.
    pub behavior: Option<Text>,
    pub from_helm: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Previous {
    pub name: Text,
    /// The effective one.
    pub namespace: Text,
    pub kind: Text,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.previous.is_empty()
            && self.prefixes.is_empty()
            && self.suffixes.is_empty()
            && self.behavior.is_none()
            && !(self.needs_hash || self.from_helm)
    }

    /// Writes itself into the annotations of `node`.
    pub fn expose(&self, node: &mut Node) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let previous = |part: fn(&Previous) -> &str| {
            self.previous.iter().map(part).collect::<Vec<_>>().join(",")
        };
        let when = |condition, text: &str| if condition { text.to_owned() } else { String::new() };
        let values = [
            ("previousNames", previous(|id| &id.name)),
            ("previousNamespaces", previous(|id| &id.namespace)),
            ("previousKinds", previous(|id| &id.kind)),
            ("prefixes", self.prefixes.join(",")),
            ("suffixes", self.suffixes.join(",")),
            ("needsHashSuffix", when(self.needs_hash, "enabled")),
            ("generatorBehavior", self.behavior.as_deref().unwrap_or_default().to_owned()),
            ("helm-generated", when(self.from_helm, "true")),
        ];
        let annotations = metadata::annotations_mut(node)?;
        for (key, value) in values.into_iter().filter(|(_, value)| !value.is_empty()) {
            let value = Node { style: Style::Single, ..Node::scalar(value, Tag::Str) };
            annotations.push(Entry::new(format!("{INTERNAL}{key}"), value));
        }
        Ok(())
    }

    /// Takes a history out of the annotations of `node`. Their map stays.
    pub fn absorb(node: &mut Node) -> Result<Self> {
        let mut history = Self::default();
        let annotations = node.get_mut("metadata").and_then(|m| m.get_mut("annotations"));
        let Some(Node { body: Body::Map(annotations), .. }) = annotations else {
            return Ok(history);
        };
        let (mut names, mut namespaces, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
        annotations.retain(|Entry { key, value, .. }| {
            let list = || value.text().split(',').map(Text::new).collect();
            match key.strip_prefix(INTERNAL) {
                Some("previousNames") => names = list(),
                Some("previousNamespaces") => namespaces = list(),
                Some("previousKinds") => kinds = list(),
                Some("prefixes") => history.prefixes = list(),
                Some("suffixes") => history.suffixes = list(),
                Some("needsHashSuffix") => history.needs_hash = value.text() == "enabled",
                Some("generatorBehavior") => history.behavior = Some(value.text().into()),
                Some("helm-generated") => history.from_helm = value.text() == "true",
                _ => return true,
            }
            false
        });
        if !names.is_empty() && (names.len() != namespaces.len() || names.len() != kinds.len()) {
            fail!("the annotations {INTERNAL}previous* differ in length; leave them to the build");
        }
        let ids = names.into_iter().zip(namespaces).zip(kinds);
        history.previous =
            ids.map(|((name, namespace), kind)| Previous { name, namespace, kind }).collect();
        Ok(history)
    }
}

/// Whether kustomize strips the annotation from its output.
pub(crate) fn is_bookkeeping(key: &str) -> bool {
    match key.strip_prefix(INTERNAL) {
        Some(name) => matches!(
            name,
            "allowNameChange"
                | "allowKindChange"
                | "refBy"
                | "path"
                | "index"
                | "seqindent"
                | "id"
                | "annotations-migration-resource-id"
        ),
        None => is_internal(key),
    }
}

/// Whether the annotation outlives a JSON patch.
pub(crate) fn is_internal(key: &str) -> bool {
    key.starts_with(INTERNAL)
        || matches!(
            key,
            "config.kubernetes.io/path" | "config.kubernetes.io/index" | "config.k8s.io/id"
        )
}
