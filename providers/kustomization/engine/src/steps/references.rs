//! Fields that name another object follow its renames.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use interlock_goyaml::{Body, Node, Tag, Text};

use crate::base::error::{Result, fail};
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::resource::gvk::Gvk;
use crate::resource::id::NO_NAMESPACE;
use crate::resource::object::Object;
use crate::steps::objects::Objects;
use crate::steps::specs::{References, visit_path};

/// For each original namespace, the scope and present namespace of the objects that began there.
type Moves = HashMap<Text, BTreeSet<(bool, Text)>>;

pub(crate) fn fix(objects: &mut Objects, all: &[References], build: &Build) -> Result<()> {
    let mut moves = Moves::new();
    for (_, object) in objects.iter() {
        let now = (object.id.cluster_scoped, object.id.namespace.clone());
        moves.entry(object.original_id().effective_namespace().into()).or_default().insert(now);
    }
    for slot in objects.slots() {
        // The tree is lent out, so that the ids of all objects can be read meanwhile.
        let Some(object) = objects.get_mut(slot) else { continue };
        let mut node = mem::replace(&mut object.node, Node::null());
        if let Some(object) = objects.get(slot) {
            fix_one(&mut node, object, objects, &moves, all)
                .map_err(|error| object.blame(error))?;
        }
        objects.update(slot, build, |object| {
            object.node = node;
            Ok(())
        })?;
    }
    Ok(())
}

fn fix_one(
    node: &mut Node,
    object: &Object,
    objects: &Objects,
    moves: &Moves,
    all: &[References],
) -> Result<()> {
    let also_sees = subject_namespaces(node, object)?;
    let role = node
        .get("roleRef")
        .and_then(|role| Some((tree::text(role.get("apiGroup")?), tree::text(role.get("kind")?))));
    let role = role.as_ref().map(|(group, kind)| Gvk { group, kind, version: "" });
    let kind = object.original_id().gvk;
    let has_null_version = node.get("apiVersion").is_some_and(|v| v.value() != v.text());
    for references in all {
        for spec in references.field_specs.iter().filter(|spec| spec.gvk().selects(kind)) {
            if has_null_version {
                fail!("apiVersion is null; set it");
            }
            let role = role.filter(|_| spec.path.ends_with("roleRef/name"));
            let target = references.target();
            let referrer = Referrer { object, objects, moves, also_sees: &also_sees, target, role };
            visit_path(node, &spec.path, None, &mut |field| referrer.fix(field))?;
        }
    }
    Ok(())
}

/// A RoleBinding also sees the namespaces of its service accounts.
fn subject_namespaces(node: &Node, object: &Object) -> Result<Vec<Text>> {
    let subjects = node.get("subjects").filter(|_| object.id.kind == "RoleBinding");
    let mut namespaces = Vec::new();
    for subject in subjects.map_or(&[][..], Node::items) {
        if Kind::of(subject) != Kind::Map {
            fail!("each of subjects must be a map");
        }
        match subject.get("namespace") {
            Some(_) if subject.get("kind").is_some_and(|kind| !tree::is_string(kind)) => {
                fail!("a subject's kind is blank or not a string")
            }
            _ if subject.get("kind").is_none_or(|kind| kind.text() != "ServiceAccount") => {}
            Some(namespace) if tree::is_string(namespace) => namespaces.push(tree::text(namespace)),
            Some(_) => fail!("a subject's namespace is blank or not a string; set it or remove it"),
            None => {}
        }
    }
    Ok(namespaces)
}

struct Referrer<'a> {
    object: &'a Object,
    objects: &'a Objects,
    moves: &'a Moves,
    also_sees: &'a [Text],
    target: Gvk<'a>,
    role: Option<Gvk<'a>>,
}

impl<'a> Referrer<'a> {
    fn fix(&self, field: &mut Node) -> Result<()> {
        match &mut field.body {
            Body::Seq(items) => items.iter_mut().try_for_each(|item| self.fix_item(item)),
            _ => self.fix_item(field),
        }
    }

    fn fix_item(&self, field: &mut Node) -> Result<()> {
        match Kind::of(field) {
            _ if field.is_null() => Ok(()),
            Kind::List => fail!("a reference must be a name or a map, not a list"),
            Kind::Scalar => match self.find(field.text(), None, false)? {
                Some(found) if found.id.name != field.text() => {
                    tree::set_scalar(field, found.id.name.clone(), Tag::Unset)
                }
                _ => Ok(()),
            },
            Kind::Map => self.fix_map(field),
        }
    }

    fn fix_map(&self, map: &mut Node) -> Result<()> {
        let Some(name) = map.get("name").map(Node::text) else {
            fail!("path config error; no 'name' field in node")
        };
        let Some(found) = self.find(name, map.get("namespace").map(Node::text), true)? else {
            return Ok(());
        };
        let (new_name, namespace) = (&found.id.name, &found.id.namespace);
        if new_name != name || !namespace.is_empty() {
            tree::set_field(map, "name", Node::scalar(new_name.clone(), Tag::Unset))?;
        }
        if !namespace.is_empty() {
            tree::set_field(map, "namespace", Node::scalar(namespace.clone(), Tag::Unset))?;
        }
        Ok(())
    }

    fn is_near(&self, cluster_scoped: bool, namespace: &str) -> bool {
        let own = self.object.id.borrow();
        own.cluster_scoped
            || cluster_scoped
            || own.effective_namespace() == crate::base::text::or(namespace, "default")
    }

    fn also_sees(&self, namespace: &Text) -> bool {
        self.also_sees.contains(namespace)
    }

    /// A namespace in a reference means the original one, unless no object in sight began there.
    fn is_in(&self, candidate: &Object, namespace: &str) -> bool {
        let mut began_there = self.moves.get(namespace).into_iter().flatten();
        let is_original =
            began_there.any(|(scope, now)| self.is_near(*scope, now) || self.also_sees(now));
        let id = if is_original { candidate.original_id() } else { candidate.id.borrow() };
        namespace != NO_NAMESPACE && id.effective_namespace() == namespace
    }

    fn find(
        &self,
        name: &str,
        namespace: Option<&str>,
        is_map: bool,
    ) -> Result<Option<&'a Object>> {
        let fits = |candidate: &&Object| {
            let (id, was) =
                (&candidate.id, |kind: Gvk| candidate.past_ids().any(|id| kind.selects(id.gvk)));
            was(self.target)
                && candidate.past_ids().any(|id| id.name == name)
                && self.role.is_none_or(was)
                && (self.is_near(id.cluster_scoped, &id.namespace)
                    || (id.kind == "ServiceAccount" && self.also_sees(&id.namespace)))
                && namespace.is_none_or(|namespace| self.is_in(candidate, namespace))
        };
        let mut found: Vec<_> = self.objects.named(name).map(|(_, o)| o).filter(fits).collect();
        for empty_fits_any in [true, false] {
            if found.len() > 1 {
                let own = &self.object.history;
                found.retain(|other| {
                    end_alike(&own.prefixes, &other.history.prefixes, empty_fits_any)
                        && end_alike(&own.suffixes, &other.history.suffixes, empty_fits_any)
                });
            }
        }
        let Some(first) = found.first().copied() else { return Ok(None) };
        let differs = |other: &&Object| {
            other.id.name != first.id.name || (is_map && other.id.namespace != first.id.namespace)
        };
        if found.iter().any(differs) {
            let ids: Vec<_> = found.iter().map(|object| object.id.to_string()).collect();
            fail!("found multiple possible referrals for '{name}': {}", ids.join(", "));
        }
        Ok(Some(first))
    }
}

fn end_alike(a: &[Text], b: &[Text], empty_fits_any: bool) -> bool {
    if a.is_empty() || b.is_empty() {
        return empty_fits_any || a.len() == b.len();
    }
    a.ends_with(b) || b.ends_with(a)
}
