//! Fields that name another object follow its renames.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::rc::Rc;

use interlock_goyaml::{Body, Node, Tag, Text};

use crate::base::error::{Result, fail};
use crate::base::limits::{Budget, VISIT_BYTES};
use crate::base::text::or;
use crate::load::context::Build;
use crate::nodes::metadata;
use crate::nodes::tree::{self, Kind};
use crate::resource::gvk::Gvk;
use crate::resource::id::NO_NAMESPACE;
use crate::resource::object::Object;
use crate::steps::namesakes::{Namesakes, total_length};
use crate::steps::objects::{FEW_NAMESAKES, Objects, Slot};
use crate::steps::specs::{References, visit_path};

/// Where the objects that began in one namespace are now.
#[derive(Default)]
struct Moved {
    has_cluster_scoped: bool,
    namespaces: HashSet<Text>,
}

/// What a reference says of its object, wherever that is.
#[derive(PartialEq, Eq, Hash)]
struct Wanted {
    /// A place in [`Context::all`].
    rule: usize,
    name: Text,
    /// The group and kind in a `roleRef`.
    role: Option<(Text, Text)>,
}

/// What every reference of a build is resolved with.
struct Context<'a> {
    all: &'a [References],
    /// By original namespace.
    moves: HashMap<Text, Moved>,
    /// Each is made when it is first needed.
    namesakes: RefCell<HashMap<Wanted, Rc<Namesakes>>>,
    budget: &'a Budget,
}

pub(crate) fn fix(objects: &mut Objects, all: &[References], build: &Build) -> Result<()> {
    let mut moves = HashMap::<Text, Moved>::new();
    for (_, object) in objects.iter() {
        let moved = moves.entry(object.original_id().effective_namespace().into()).or_default();
        moved.has_cluster_scoped |= object.id.cluster_scoped;
        moved.namespaces.insert(object.id.namespace.clone());
    }
    let context = Context { all, moves, namesakes: RefCell::default(), budget: &build.budget };
    for slot in objects.slots() {
        // The tree is lent out, so that the ids of all objects can be read meanwhile.
        let Some(object) = objects.get_mut(slot) else { continue };
        let mut node = mem::replace(&mut object.node, Node::null());
        if let Some(object) = objects.get(slot) {
            fix_one(&mut node, object, objects, &context).map_err(|error| object.blame(error))?;
        }
        objects.update(slot, build, |object| {
            // A custom spec can make a reference of an object's own namespace.
            if metadata::field(&node, "namespace") != object.id.namespace {
                context.namesakes.take();
            }
            object.node = node;
            Ok(())
        })?;
    }
    Ok(())
}

fn fix_one(node: &mut Node, object: &Object, objects: &Objects, context: &Context) -> Result<()> {
    let also_sees = subject_namespaces(node, object)?;
    let role = node
        .get("roleRef")
        .and_then(|role| Some((tree::text(role.get("apiGroup")?), tree::text(role.get("kind")?))));
    let role = role.as_ref().map(|(group, kind)| Gvk { group, kind, version: "" });
    let kind = object.original_id().gvk;
    let has_null_version = node.get("apiVersion").is_some_and(|v| v.value() != v.text());
    for (rule, references) in context.all.iter().enumerate() {
        for spec in references.field_specs.iter().filter(|spec| spec.gvk().selects(kind)) {
            if has_null_version {
                fail!("apiVersion is null; set it");
            }
            let role = role.filter(|_| spec.path.ends_with("roleRef/name"));
            let target = references.target();
            let referrer =
                Referrer { object, objects, context, also_sees: &also_sees, rule, target, role };
            visit_path(node, &spec.path, None, context.budget, &mut |field| referrer.fix(field))?;
        }
    }
    Ok(())
}

/// A RoleBinding also sees the namespaces of its service accounts.
fn subject_namespaces(node: &Node, object: &Object) -> Result<BTreeSet<Text>> {
    let subjects = node.get("subjects").filter(|_| object.id.kind == "RoleBinding");
    let mut namespaces = BTreeSet::new();
    for subject in subjects.map_or(&[][..], Node::items) {
        if Kind::of(subject) != Kind::Map {
            fail!("each of subjects must be a map");
        }
        match subject.get("namespace") {
            Some(_) if subject.get("kind").is_some_and(|kind| !tree::is_string(kind)) => {
                fail!("a subject's kind is blank or not a string")
            }
            _ if subject.get("kind").is_none_or(|kind| kind.text() != "ServiceAccount") => {}
            Some(namespace) if tree::is_string(namespace) => {
                _ = namespaces.insert(tree::text(namespace))
            }
            Some(_) => fail!("a subject's namespace is blank or not a string; set it or remove it"),
            None => {}
        }
    }
    Ok(namespaces)
}

struct Referrer<'a> {
    object: &'a Object,
    objects: &'a Objects,
    context: &'a Context<'a>,
    also_sees: &'a BTreeSet<Text>,
    /// The place of `target` among the specs.
    rule: usize,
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
        self.context.budget.spend(new_name.len() + namespace.len())?;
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
            || own.effective_namespace() == or(namespace, "default")
    }

    /// A namespace in a reference means the original one, unless no object in sight began there.
    fn means_original(&self, namespace: &str) -> bool {
        let Some(moved) = self.context.moves.get(namespace) else { return false };
        let own = self.object.id.borrow();
        let is_there = |namespace: &str| moved.namespaces.contains(namespace);
        own.cluster_scoped
            || moved.has_cluster_scoped
            || is_there(own.effective_namespace())
            || (own.effective_namespace() == "default" && is_there(""))
            || self.also_sees.iter().any(|namespace| is_there(namespace))
    }

    fn is_in(&self, candidate: &Object, namespace: &str) -> bool {
        let id = if self.means_original(namespace) {
            candidate.original_id()
        } else {
            candidate.id.borrow()
        };
        namespace != NO_NAMESPACE && id.effective_namespace() == namespace
    }

    fn has_had_name_and_kind(&self, candidate: &Object, name: &str) -> bool {
        let has_had_kind = |kind: Gvk| candidate.past_ids().any(|id| kind.selects(id.gvk));
        has_had_kind(self.target)
            && candidate.past_ids().any(|id| id.name == name)
            && self.role.is_none_or(has_had_kind)
    }

    /// Whether the reference could mean `candidate`, leaving prefixes and suffixes aside.
    fn fits(&self, candidate: &Object, name: &str, namespace: Option<&str>) -> bool {
        let id = &candidate.id;
        self.has_had_name_and_kind(candidate, name)
            && (self.is_near(id.cluster_scoped, &id.namespace)
                || (id.kind == "ServiceAccount" && self.also_sees.contains(&id.namespace)))
            && namespace.is_none_or(|namespace| self.is_in(candidate, namespace))
    }

    fn has_like_affixes(&self, other: &Object, blank: Blank) -> bool {
        let own = &self.object.history;
        end_alike(&own.prefixes, &other.history.prefixes, blank)
            && end_alike(&own.suffixes, &other.history.suffixes, blank)
    }

    /// The objects that fit. Of many, it may give only those that the affixes would leave.
    fn candidates(&self, name: &str, namespace: Option<&str>) -> Vec<&'a Object> {
        let fits = |candidate: &&Object| self.fits(candidate, name, namespace);
        if self.objects.count_named(name) <= FEW_NAMESAKES {
            return self.objects.named(name).map(|(_, object)| object).filter(fits).collect();
        }
        let namesakes = self.namesakes(name);
        let mut in_sight = vec![namesakes.all()];
        if !self.object.id.cluster_scoped {
            let own = [self.object.id.borrow().effective_namespace(), NO_NAMESPACE];
            let others = self.also_sees.iter().map(|namespace| or(namespace, "default"));
            in_sight = own.into_iter().chain(others).map(|it| namesakes.now_in(it)).collect();
        }
        if let Some(namespace) = namespace {
            let there = vec![namesakes.now_in(namespace), namesakes.first_in(namespace)];
            in_sight = std::cmp::min_by_key(in_sight, there, |lists| total_length(lists));
        }
        let fitting = |lists: Vec<&[Slot]>| -> Vec<&'a Object> {
            let mut slots = lists.concat();
            slots.sort_unstable();
            slots.dedup();
            slots.into_iter().filter_map(|slot| self.objects.get(slot)).filter(fits).collect()
        };
        let related = namesakes.with_affixes_like(&self.object.history, self.objects);
        if total_length(&related) < total_length(&in_sight) {
            let mut found = fitting(related);
            found.retain(|other| self.has_like_affixes(other, Blank::FitsAny));
            if !found.is_empty() {
                return found;
            }
        }
        fitting(in_sight)
    }

    fn namesakes(&self, name: &str) -> Rc<Namesakes> {
        let role = self.role.map(|role| (role.group.into(), role.kind.into()));
        let mut known = self.context.namesakes.borrow_mut();
        let namesakes =
            known.entry(Wanted { rule: self.rule, name: name.into(), role }).or_insert_with(|| {
                let named = self.objects.named(name);
                let of_kind = named.filter(|(_, object)| self.has_had_name_and_kind(object, name));
                Rc::new(Namesakes::new(of_kind.collect()))
            });
        Rc::clone(namesakes)
    }

    fn find(
        &self,
        name: &str,
        namespace: Option<&str>,
        is_map: bool,
    ) -> Result<Option<&'a Object>> {
        let mut found = self.candidates(name, namespace);
        self.context.budget.spend(found.len() * VISIT_BYTES)?;
        for blank in [Blank::FitsAny, Blank::FitsBlank] {
            if found.len() > 1 {
                found.retain(|other| self.has_like_affixes(other, blank));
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

/// How an object with no prefixes, or no suffixes, compares with another.
#[derive(Clone, Copy, PartialEq)]
enum Blank {
    FitsAny,
    FitsBlank,
}

fn end_alike(a: &[Text], b: &[Text], blank: Blank) -> bool {
    if a.is_empty() || b.is_empty() {
        return blank == Blank::FitsAny || a.len() == b.len();
    }
    a.ends_with(b) || b.ends_with(a)
}
