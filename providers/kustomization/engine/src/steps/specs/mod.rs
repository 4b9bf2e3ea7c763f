//! Field specs: where in which kinds each transformer writes.

mod crds;
mod defaults;
mod visit;

use std::rc::Rc;

pub(crate) use crds::from_crds;
pub(crate) use defaults::defaults;
use interlock_goyaml::{NODE_BYTES, Text};
use serde::Deserialize;
pub(crate) use visit::visit_path;

use crate::base::error::{Result, fail};
use crate::base::limits::Budget;
use crate::config::{Mode, Spec, decode};
use crate::resource::gvk::Gvk;
use crate::steps::sort;

/// The fields that hold the name of an object of one kind.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct References {
    group: Text,
    version: Text,
    kind: Text,
    pub field_specs: Vec<Spec>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Specs {
    pub name_prefix: Vec<Spec>,
    pub name_suffix: Vec<Spec>,
    pub namespace: Vec<Spec>,
    pub common_labels: Vec<Spec>,
    pub labels: Vec<Spec>,
    pub template_labels: Vec<Spec>,
    pub common_annotations: Vec<Spec>,
    pub var_reference: Vec<Spec>,
    pub images: Vec<Spec>,
    pub replicas: Vec<Spec>,
    pub name_reference: Vec<References>,
}

impl References {
    pub fn target(&self) -> Gvk<'_> {
        Gvk { group: &self.group, version: &self.version, kind: &self.kind }
    }
}

/// Adds each spec unless one with its path, and a kind that it selects, is there already. So a
/// narrow spec shuts out a later, wider one.
pub(crate) fn extend(specs: &mut Vec<Spec>, more: &[Spec]) -> Result<()> {
    for new in more {
        match specs.iter().find(|old| old.path == new.path && new.gvk().selects(old.gvk())) {
            None => specs.push(new.clone()),
            Some(old) if old.create == new.create => {}
            Some(_) => fail!("conflicting fieldspecs: '{}' has two values of `create`", new.path),
        }
    }
    Ok(())
}

impl Specs {
    /// A file listed in `configurations`.
    pub fn parse(content: &[u8], budget: &Budget) -> Result<Self> {
        let mut specs: Self = decode(&budget.read_v2_strict(content)?, Mode::Coercing)?;
        specs.sort();
        Ok(specs)
    }

    /// What merging these into other specs takes from a build's budget.
    pub fn merge_cost(&self) -> usize {
        let references = self.name_reference.iter().map(|references| &references.field_specs);
        let count: usize = self.lists().into_iter().chain(references).map(Vec::len).sum();
        count * NODE_BYTES
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        for (mine, theirs) in self.lists_mut().into_iter().zip(other.lists()) {
            extend(mine, theirs)?;
        }
        other.name_reference.iter().try_for_each(|references| self.add_references(references))?;
        self.sort();
        Ok(())
    }

    fn add_references(&mut self, new: &References) -> Result<()> {
        match self.name_reference.iter_mut().find(|old| old.target() == new.target()) {
            Some(old) => return extend(&mut old.field_specs, &new.field_specs),
            None => self.name_reference.push(new.clone()),
        }
        Ok(())
    }

    fn sort(&mut self) {
        for list in self.lists_mut() {
            list.sort_by(|a, b| sort::compare_kinds(a.gvk(), b.gvk()));
        }
        self.name_reference.sort_by(|a, b| sort::compare_kinds(a.target(), b.target()));
    }

    fn lists(&self) -> [&Vec<Spec>; 10] {
        [
            &self.name_prefix,
            &self.name_suffix,
            &self.namespace,
            &self.common_labels,
            &self.labels,
            &self.template_labels,
            &self.common_annotations,
            &self.var_reference,
            &self.images,
            &self.replicas,
        ]
    }

    fn lists_mut(&mut self) -> [&mut Vec<Spec>; 10] {
        [
            &mut self.name_prefix,
            &mut self.name_suffix,
            &mut self.namespace,
            &mut self.common_labels,
            &mut self.labels,
            &mut self.template_labels,
            &mut self.common_annotations,
            &mut self.var_reference,
            &mut self.images,
            &mut self.replicas,
        ]
    }
}

/// The specs gathered so far. Most kustomizations add none, and share the defaults.
#[derive(Clone, Default)]
pub(crate) struct Gathered(Option<Rc<Specs>>);

impl Gathered {
    pub fn merge(&mut self, other: &Rc<Specs>, defaults: &Rc<Specs>) -> Result<()> {
        match &mut self.0 {
            None if Rc::ptr_eq(other, defaults) => self.0 = Some(Rc::clone(other)),
            Some(mine) if Rc::ptr_eq(mine, other) => {}
            mine => Rc::make_mut(mine.get_or_insert_default()).merge(other)?,
        }
        Ok(())
    }

    pub fn get(&self) -> Rc<Specs> {
        self.0.clone().unwrap_or_default()
    }
}
