//! Replica counts.

use interlock_goyaml::Tag;

use crate::base::error::{Result, fail};
use crate::config::{Replicas, Spec};
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::steps::objects::Objects;

pub(crate) fn set(
    entry: &Replicas,
    specs: &[Spec],
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    let Replicas { name, count } = entry;
    let mut found = false;
    for spec in specs {
        let matching = objects.named(name).filter(|(_, object)| {
            object.all_ids().any(|id| id.name == name && spec.gvk().selects(id.gvk))
        });
        for slot in matching.map(|(slot, _)| slot).collect::<Vec<_>>() {
            found = true;
            objects.update(slot, build, |object| {
                let create = Some((Kind::Scalar, Tag::Int));
                object.visit(std::slice::from_ref(spec), create, &build.budget, |field| {
                    tree::set_scalar(field, count.to_string(), Tag::Int)
                })
            })?;
        }
    }
    if !found {
        let kinds: Vec<_> = specs.iter().map(|spec| spec.kind.as_str()).collect();
        fail!("resource with name {name} does not match any of the kinds {}", kinds.join(", "));
    }
    Ok(())
}
