//! The objects that a `target` means.

use crate::base::error::Result;
use crate::base::label_selector::LabelSelector;
use crate::base::pattern::Pattern;
use crate::config::Target;
use crate::nodes::metadata;
use crate::resource::gvk::Gvk;
use crate::resource::id::IdRef;
use crate::resource::object::Object;
use crate::steps::objects::{Objects, Slot};

pub(crate) struct Selector<'a> {
    group: Pattern<'a>,
    version: Pattern<'a>,
    kind: Pattern<'a>,
    pub name: Pattern<'a>,
    namespace: Pattern<'a>,
    /// kustomize finds a fault in these only when an object gets that far.
    labels: Result<LabelSelector<'a>>,
    annotations: Result<LabelSelector<'a>>,
}

impl Target {
    /// Its parts taken literally.
    pub fn id(&self) -> IdRef<'_> {
        let gvk = Gvk { group: &self.group, version: &self.version, kind: &self.kind };
        IdRef { gvk, name: &self.name, namespace: &self.namespace, cluster_scoped: false }
    }

    pub fn has_id(&self) -> bool {
        self.id().gvk != Gvk::default() || !self.name.is_empty() || !self.namespace.is_empty()
    }

    pub fn has_metadata(&self) -> bool {
        !self.label_selector.is_empty() || !self.annotation_selector.is_empty()
    }
}

impl<'a> Selector<'a> {
    pub fn new(target: &'a Target) -> Result<Self> {
        Self::reading(target, Pattern::new)
    }

    /// One whose id parts are not patterns.
    pub fn literal(target: &'a Target) -> Result<Self> {
        Self::reading(target, |t| Ok(if t.is_empty() { Pattern::Any } else { Pattern::Literal(t) }))
    }

    fn reading(target: &'a Target, read: fn(&'a str) -> Result<Pattern<'a>>) -> Result<Self> {
        Ok(Self {
            group: read(&target.group)?,
            version: read(&target.version)?,
            kind: read(&target.kind)?,
            name: read(&target.name)?,
            namespace: read(&target.namespace)?,
            labels: LabelSelector::parse(&target.label_selector),
            annotations: LabelSelector::parse(&target.annotation_selector),
        })
    }

    /// A patch's targets. The name and the namespace may each be the first or the present one.
    pub fn select(&self, objects: &Objects) -> Result<Vec<Slot>> {
        let mut selected = Vec::new();
        let candidates = match (self.name.literal(), self.namespace.literal()) {
            (Some(name), Some(namespace)) => objects.placed(name, namespace).collect(),
            (name, _) => objects.candidates(name),
        };
        for (slot, object) in candidates {
            let ids = [object.original_id(), object.id.borrow()];
            if self.matches_kind(object.id.gvk())
                && ids.iter().any(|id| self.name.matches(id.name))
                && ids.iter().any(|id| self.namespace.matches(id.effective_namespace()))
                && self.matches_metadata(object)?
            {
                selected.push(slot);
            }
        }
        Ok(selected)
    }

    pub fn matches_id(&self, id: IdRef) -> bool {
        self.matches_kind(id.gvk)
            && self.name.matches(id.name)
            && self.namespace.matches(id.namespace)
    }

    pub fn matches_metadata(&self, object: &Object) -> Result<bool> {
        let matches = |selector: &Result<LabelSelector>, field| match selector {
            Ok(selector) => Ok(selector.matches(metadata::get(&object.node, field))),
            Err(error) => Err(error.clone()),
        };
        Ok(matches(&self.labels, "labels")? && matches(&self.annotations, "annotations")?)
    }

    fn matches_kind(&self, Gvk { group, version, kind }: Gvk) -> bool {
        self.kind.matches(kind) && self.group.matches(group) && self.version.matches(version)
    }
}
