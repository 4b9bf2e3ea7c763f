//! What tells objects apart.

use std::fmt;

use interlock_goyaml::{Node, Text};

use crate::base::text::or;
use crate::nodes::metadata;
use crate::resource::gvk::{Gvk, blank_or, split_api_version};
use crate::resource::schema::Schemas;

/// Stands for the namespace of a cluster-scoped object. Selectors can see it.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// An object's identity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Id {
    /// Empty for the core group.
    pub group: Text,
    /// The version within the group.
    pub version: Text,
    /// The kind.
    pub kind: Text,
    /// `metadata.name`
    pub name: Text,
    /// `metadata.namespace`; empty if there is none.
    pub namespace: Text,
    /// Whether kustomize knows the kind to have no namespace.
    pub cluster_scoped: bool,
}

/// A present or past identity, or the parts of one to look for.
#[derive(Clone, Copy, Default)]
pub(crate) struct IdRef<'a> {
    pub gvk: Gvk<'a>,
    pub name: &'a str,
    pub namespace: &'a str,
    pub cluster_scoped: bool,
}

impl Id {
    /// Reads the identity from `node`, and tells whether it has changed.
    pub(crate) fn follow(&mut self, node: &Node, schemas: &Schemas) -> bool {
        let text = |key| node.get(key).map_or("", Node::text);
        let (group, version) = split_api_version(text("apiVersion"));
        let gvk = Gvk { group, version, kind: text("kind") };
        let (name, namespace) = (metadata::field(node, "name"), metadata::field(node, "namespace"));
        let cluster_scoped = schemas.is_cluster_scoped(gvk);
        let same = (self.gvk(), &*self.name, &*self.namespace, self.cluster_scoped)
            == (gvk, name, namespace, cluster_scoped);
        if !same {
            let (group, version, kind) = (group.into(), version.into(), gvk.kind.into());
            let (name, namespace) = (name.into(), namespace.into());
            *self = Self { group, version, kind, name, namespace, cluster_scoped };
        }
        !same
    }

    pub(crate) fn gvk(&self) -> Gvk<'_> {
        Gvk { group: &self.group, version: &self.version, kind: &self.kind }
    }

    pub(crate) fn borrow(&self) -> IdRef<'_> {
        let cluster_scoped = self.cluster_scoped;
        IdRef { gvk: self.gvk(), name: &self.name, namespace: &self.namespace, cluster_scoped }
    }

    pub(crate) fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.to_string(),
            group => format!("{group}/{}", self.version),
        }
    }
}

impl<'a> IdRef<'a> {
    pub fn effective_namespace(self) -> &'a str {
        match self.namespace {
            _ if self.cluster_scoped => NO_NAMESPACE,
            "" => "default",
            namespace => namespace,
        }
    }

    pub fn same(self, other: IdRef) -> bool {
        self.name == other.name
            && self.gvk == other.gvk
            && self.effective_namespace() == other.effective_namespace()
    }

    /// Whether each part that is not blank equals that of `id`, whose scope plays no part.
    pub fn selects(self, id: IdRef) -> bool {
        let namespace = IdRef { cluster_scoped: false, ..id }.effective_namespace();
        blank_or(self.name, id.name)
            && blank_or(self.namespace, namespace)
            && self.gvk.selects(id.gvk)
    }
}

/// kustomize's own spelling, which users search for.
impl fmt::Display for IdRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Gvk { group, version, kind } = self.gvk;
        write!(f, "{}.{}.{}", or(kind, "[noKind]"), or(version, "[noVer]"), or(group, "[noGrp]"))?;
        write!(f, "/{}.{}", or(self.name, "[noName]"), or(self.namespace, "[noNs]"))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.borrow().fmt(f)
    }
}
