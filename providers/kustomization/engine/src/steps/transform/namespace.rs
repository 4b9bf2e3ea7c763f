//! Moving objects into a namespace.

use interlock_goyaml::{Node, Tag};

use crate::base::error::Result;
use crate::base::limits::{Budget, FIELD_BYTES};
use crate::config::Spec;
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::resource::object::Object;
use crate::steps::objects::Objects;
use crate::steps::specs::visit_path;

pub(crate) struct Namespacing<'a> {
    pub namespace: &'a str,
    pub specs: &'a [Spec],
    pub unset_only: bool,
    /// The field and value that mark the subjects of a binding which move too.
    pub subjects: Option<(&'a str, &'a str)>,
}

impl<'a> Namespacing<'a> {
    pub fn to(namespace: &'a str, specs: &'a [Spec]) -> Self {
        Self { namespace, specs, unset_only: false, subjects: Some(("name", "default")) }
    }

    pub fn run(&self, objects: &mut Objects, build: &Build) -> Result<()> {
        for slot in objects.slots() {
            if objects.get(slot).is_some_and(|object| !object.history.from_helm) {
                objects.update(slot, build, |object| {
                    object.remember_id().and_then(|()| self.apply(object, &build.budget))
                })?;
                let unique = objects.check_unique_at(slot);
                unique.map_err(|e| e.during("namespace transformation produces ID conflict"))?;
            }
        }
        Ok(())
    }

    pub fn apply(&self, object: &mut Object, budget: &Budget) -> Result<()> {
        let create = Some((Kind::Scalar, Tag::Str));
        if !object.id.cluster_scoped {
            visit_path(&mut object.node, "metadata/namespace", create, budget, &mut |f| {
                self.set(f)
            })?;
        }
        let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
        if is_binding(&object.id.kind) {
            self.move_subjects(&mut object.node, budget)
                .map_err(|error| error.during("subjects"))?;
        }
        let is_core = object.id.group.is_empty() && object.id.version == "v1";
        for spec in self.specs {
            let is_covered = match spec.path.as_str() {
                "metadata/namespace" => true,
                "metadata/name" => !is_core,
                "subjects/namespace" => is_binding(&spec.kind),
                _ => false,
            };
            if !is_covered {
                object
                    .visit(std::slice::from_ref(spec), create, budget, |field| self.set(field))?;
            }
        }
        Ok(())
    }

    fn move_subjects(&self, binding: &mut Node, budget: &Budget) -> Result<()> {
        let Some(((key, value), subjects)) = self.subjects.zip(binding.get_mut("subjects")) else {
            return Ok(());
        };
        Kind::List.check(subjects)?;
        for subject in tree::items_mut(subjects) {
            Kind::Map.check(subject)?;
            let Some(mark) = subject.get(key) else { continue };
            Kind::Scalar.check(mark)?;
            if mark.value() == value {
                budget.spend(FIELD_BYTES + self.namespace.len())?;
                tree::ensure(subject, "namespace", Kind::Scalar)?
                    .map_or(Ok(()), |f| self.set(f))?;
            }
        }
        Ok(())
    }

    fn set(&self, field: &mut Node) -> Result<()> {
        if self.unset_only && !field.value().is_empty() {
            return Ok(());
        }
        tree::set_scalar(field, self.namespace, Tag::Str)
    }
}
