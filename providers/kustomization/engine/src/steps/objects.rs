//! The objects of a kustomization, in order and indexed by every name they have had.

use std::collections::HashMap;

use interlock_goyaml::Text;

use crate::base::error::{Result, fail};
use crate::base::limits::{FIELD_BYTES, VISIT_BYTES};
use crate::load::context::Build;
use crate::resource::id::IdRef;
use crate::resource::object::Object;

/// A place in the order. It stays valid, though its object may be deleted.
pub(crate) type Slot = usize;

/// Up to this many objects with one name are searched one by one.
pub(crate) const FEW_NAMESAKES: usize = 4;

#[derive(Default)]
pub(crate) struct Objects {
    slots: Vec<Option<Object>>,
    /// Sorted. It never forgets a name, so its answers need checking.
    by_name: HashMap<Text, Vec<Slot>>,
    /// The same by name and effective namespace, for names with more than a few objects, as when one
    /// base is used in many namespaces.
    by_place: HashMap<(Text, Text), Vec<Slot>>,
    /// Those whose id has changed since [`check_unique`](Self::check_unique).
    unchecked: Vec<Slot>,
}

impl Objects {
    pub fn get(&self, slot: Slot) -> Option<&Object> {
        self.slots.get(slot)?.as_ref()
    }

    pub fn slots(&self) -> std::ops::Range<Slot> {
        0..self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Object)> {
        self.slots.iter().enumerate().filter_map(|(slot, object)| Some((slot, object.as_ref()?)))
    }

    /// At least the objects that have or had `name`, in order.
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = (Slot, &'a Object)> + use<'a> {
        let slots = self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        slots.iter().filter_map(|&slot| Some((slot, self.get(slot)?)))
    }

    /// How many objects [`named`](Self::named) gives at most.
    pub fn count_named(&self, name: &str) -> usize {
        self.by_name.get(name).map_or(0, Vec::len)
    }

    /// At least the objects that have or had `name` in the effective `namespace`, in order. The
    /// first and the present name each go with both the first and the present namespace.
    pub fn placed<'a>(
        &'a self,
        name: &str,
        namespace: &str,
    ) -> impl Iterator<Item = (Slot, &'a Object)> + use<'a> {
        let slots = if self.count_named(name) > FEW_NAMESAKES {
            self.by_place.get(&(name.into(), namespace.into()))
        } else {
            self.by_name.get(name)
        };
        slots.into_iter().flatten().filter_map(|&slot| Some((slot, self.get(slot)?)))
    }

    /// Those of [`named`](Self::named), or all of them if no name is given.
    pub fn candidates<'a>(&'a self, name: Option<&str>) -> Vec<(Slot, &'a Object)> {
        name.map_or_else(|| self.iter().collect(), |name| self.named(name).collect())
    }

    /// The objects that have or had `id`.
    pub fn ever_known_as(&self, id: IdRef) -> Vec<Slot> {
        let had_it = |object: &Object| object.all_ids().any(|other| id.same(other));
        let candidates = self.placed(id.name, id.effective_namespace());
        candidates.filter(|(_, object)| had_it(object)).map(|(slot, _)| slot).collect()
    }

    pub fn push(&mut self, object: Object) -> Result<()> {
        let slot = self.slots.len();
        self.slots.push(Some(object));
        self.index(slot);
        self.check_unique_at(slot)
    }

    pub fn append(&mut self, mut other: Self) -> Result<()> {
        if self.slots.is_empty() {
            other.check_unique()?;
            *self = other;
            return Ok(());
        }
        other.into_iter().try_for_each(|object| self.push(object))
    }

    pub fn into_iter(self) -> impl Iterator<Item = Object> {
        self.slots.into_iter().flatten()
    }

    /// Edits one object, and drops it if that leaves it empty.
    pub fn update(
        &mut self,
        slot: Slot,
        build: &Build,
        edit: impl FnOnce(&mut Object) -> Result<()>,
    ) -> Result<()> {
        build.options.stop.check()?;
        let Some(place) = self.slots.get_mut(slot) else { return Ok(()) };
        let Some(object) = place else { return Ok(()) };
        let remembered = object.history.previous.len();
        edit(object).map_err(|error| object.mention(error))?;
        build.budget.spend(VISIT_BYTES)?;
        for id in object.history.previous.iter().skip(remembered) {
            build.budget.spend(FIELD_BYTES + id.name.len() + id.namespace.len() + id.kind.len())?;
        }
        if object.node.is_empty() {
            *place = None;
        } else if object.id.follow(&object.node, &build.schemas) {
            self.unchecked.push(slot);
            self.index(slot);
        }
        Ok(())
    }

    pub fn update_all(
        &mut self,
        build: &Build,
        mut edit: impl FnMut(&mut Object) -> Result<()>,
    ) -> Result<()> {
        self.slots().try_for_each(|slot| self.update(slot, build, &mut edit))
    }

    /// For edits that leave the identity alone.
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Object> {
        self.slots.get_mut(slot)?.as_mut()
    }

    /// Renames may collide for a while; kustomize notices only at certain steps.
    pub fn check_unique(&mut self) -> Result<()> {
        let mut unchecked = std::mem::take(&mut self.unchecked);
        unchecked.sort_unstable();
        unchecked.dedup();
        unchecked.into_iter().try_for_each(|slot| self.check_unique_at(slot))
    }

    pub fn check_unique_at(&self, slot: Slot) -> Result<()> {
        let Some(object) = self.get(slot) else { return Ok(()) };
        let id = object.id.borrow();
        let mut candidates = self.placed(id.name, id.effective_namespace());
        match candidates.find(|(at, twin)| *at != slot && id.same(twin.id.borrow())) {
            None => Ok(()),
            Some((_, twin)) => fail!(
                "may not add resource with an already registered id: {id} comes from both {} and \
                 {}; rename or remove one",
                twin.place(),
                object.place()
            ),
        }
    }

    fn index(&mut self, slot: Slot) {
        let Some(Some(object)) = self.slots.get(slot) else { return };
        let mut crowded = Vec::new();
        let mut last = None;
        for name in object.history.previous.iter().map(|id| &id.name).chain([&object.id.name]) {
            if last.replace(name) == Some(name) {
                continue;
            }
            let slots = self.by_name.entry(name.clone()).or_default();
            let is_new = insert_sorted(slots, slot);
            if is_new && slots.len() == FEW_NAMESAKES + 1 {
                crowded.extend(slots.iter().map(|&namesake| (name.clone(), namesake)));
            } else if slots.len() > FEW_NAMESAKES {
                crowded.push((name.clone(), slot));
            }
        }
        for (name, slot) in crowded {
            self.index_places(&name, slot);
        }
    }

    fn index_places(&mut self, name: &Text, slot: Slot) {
        let Some(Some(object)) = self.slots.get(slot) else { return };
        let with_name = object.all_ids().filter(|id| id.name == name);
        for id in with_name.chain([object.original_id(), object.id.borrow()]) {
            let key = (name.clone(), id.effective_namespace().into());
            insert_sorted(self.by_place.entry(key).or_default(), slot);
        }
    }
}

/// False if it was there already.
fn insert_sorted(slots: &mut Vec<Slot>, slot: Slot) -> bool {
    let Err(place) = slots.binary_search(&slot) else { return false };
    slots.insert(place, slot);
    true
}
