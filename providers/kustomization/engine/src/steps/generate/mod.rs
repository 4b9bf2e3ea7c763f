//! Generated objects, and how they join those that are there.

mod data;
pub(crate) mod hash;

use std::sync::Arc;

pub(crate) use data::{DataKind, config_map_or_secret};
use interlock_goyaml::Node;

use crate::base::error::{Result, fail};
use crate::base::limits::OBJECT_BYTES;
use crate::base::options::Dialect;
use crate::config::helm::{Chart, Globals};
use crate::load::context::Build;
use crate::load::loader::Loader;
use crate::nodes::metadata::{self, Strings};
use crate::nodes::{history, tree};
use crate::programs::helm;
use crate::resource::object::Object;
use crate::steps::objects::Objects;
use crate::steps::origin::ORIGIN;

pub(crate) fn from_chart(chart: &Chart, globals: &Globals, loader: &Loader) -> Result<Vec<Object>> {
    let file: Arc<str> = "helm's output".into();
    let nodes = helm::inflate(chart, globals, loader)?.into_iter();
    nodes
        .map(|node| {
            let mut object = Object::new(node, &file, &loader.build.schemas)?;
            object.history.from_helm = loader.options().dialect == Dialect::V5_8;
            object.make_room_for_history().map(|()| object)
        })
        .collect()
}

/// Adds `new`, or lets it take the place of the object with its id, as its `behavior` says.
pub(crate) fn absorb(objects: &mut Objects, new: Object, build: &Build) -> Result<()> {
    build.budget.spend(OBJECT_BYTES)?;
    build.budget.spend_on_copy(&new.node, 0)?;
    let behavior = new.history.behavior.as_deref();
    let (merges, id) = (behavior == Some("merge"), &new.id);
    let takes_over = merges || behavior == Some("replace");
    match objects.ever_known_as(id.borrow())[..] {
        [] if takes_over => fail!(
            "id {id} does not exist; cannot merge or replace. Check the name and the namespace"
        ),
        [] => objects.push(new),
        [_] if !takes_over => fail!("id {id} exists; behavior must be merge or replace"),
        [slot] => {
            objects.update(slot, build, |old| take_over(old, new, merges))?;
            objects.check_unique_at(slot)
        }
        _ => fail!("found multiple objects that could accept merge of {id}"),
    }
}

fn take_over(old: &mut Object, new: Object, merges: bool) -> Result<()> {
    let mut node = new.node;
    let mut labels = metadata::strings(&old.node, "labels")?;
    labels.extend(metadata::strings(&node, "labels")?);
    metadata::set_strings(&mut node, "labels", labels)?;

    let mut annotations = metadata::strings(&old.node, "annotations")?;
    let keeps_origin = merges && annotations.contains_key(ORIGIN);
    let is_old = |key: &str| history::is_bookkeeping(key) || (keeps_origin && key == ORIGIN);
    annotations
        .extend(metadata::strings(&node, "annotations")?.into_iter().filter(|(k, _)| !is_old(k)));
    metadata::set_strings(&mut node, "annotations", annotations)?;

    metadata::set(&mut node, "name", &old.id.name)?;
    metadata::set_namespace(&mut node, &old.id.namespace)?;
    for field in ["data", "binaryData"].into_iter().filter(|_| merges) {
        let all: Strings = data_of(&old.node, field).chain(data_of(&node, field)).collect();
        node.remove(field);
        if !all.is_empty() {
            tree::set_field(&mut node, field, tree::string_map(all)?)?;
        }
    }
    (old.node, old.shares_nodes) = (node, false);
    old.history.needs_hash &= new.history.needs_hash;
    old.make_room_for_history()
}

fn data_of<'a>(
    object: &'a Node,
    field: &str,
) -> impl Iterator<Item = (interlock_goyaml::Text, interlock_goyaml::Text)> + use<'a> {
    let entries = object.get(field).map_or(&[][..], Node::entries).iter();
    entries.map(|entry| (entry.key.clone(), entry.value.value().into()))
}
