//! Replica counts.

use interlock_goyaml::Tag;

use crate::config::Replicas;
use crate::engine::Build;
use crate::error::{Result, fail};
use crate::objects::Objects;
use crate::specs::Spec;
use crate::tree::{self, Kind};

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
                object.visit(std::slice::from_ref(spec), Some((Kind::Scalar, Tag::Int)), |field| {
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
