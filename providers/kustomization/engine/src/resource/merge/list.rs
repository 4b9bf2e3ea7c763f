//! Lists that merge by key.
//!
//! kyaml's results depend on which lists share an item, so items live in a pool here and the
//! lists hold their places in it.

use std::collections::HashMap;
use std::mem;

use interlock_goyaml::{Body, Node, Tag, Text};

use super::{DIRECTIVE, Directive, Lists, Merge, Winner};
use crate::base::error::Result;
use crate::base::limits::COMPARISON_BYTES;
use crate::nodes::tree::{self, Kind};
use crate::resource::schema::Schema;

type Place = usize;
/// The value of each merge key in one item; blank where it has none.
type Identity = Vec<Text>;

impl Merge<'_> {
    pub(super) fn list(
        &self,
        target: Option<&mut Node>,
        mut patch: Option<&mut Node>,
        adopted: bool,
        keys: &[&str],
        items: Option<Schema>,
    ) -> Result<Winner> {
        let directive = match patch.as_deref_mut() {
            Some(patch) if target.is_some() || adopted => take_directive(patch)?,
            _ => Directive::Merge,
        };
        match (directive, target, patch) {
            (Directive::Merge, Some(target), patch) => {
                let mut pool = Pool(take_items(target));
                let own = (0..pool.0.len()).collect();
                let start = pool.0.len();
                pool.0.extend(patch.map(take_items).unwrap_or_default());
                let changes = Some((start..pool.0.len()).collect());
                target.body = Body::Seq(self.items(pool, own, changes, keys, items)?);
                Ok(Winner::Target)
            }
            (Directive::Delete, ..) | (_, _, None) => Ok(Winner::Neither),
            (_, _, Some(patch)) => {
                let pool = Pool(take_items(patch));
                let own = (0..pool.0.len()).collect();
                patch.body = Body::Seq(self.items(pool, own, None, keys, items)?);
                Ok(Winner::Patch)
            }
        }
    }

    /// Without `changes`, the list is a patch's own and is merged with itself.
    fn items(
        &self,
        mut pool: Pool,
        mut own: Vec<Place>,
        changes: Option<Vec<Place>>,
        keys: &[&str],
        schema: Option<Schema>,
    ) -> Result<Vec<Node>> {
        let keys = if keys.is_empty() { &[""] } else { keys };
        if let [key] = keys
            && let Some(pairs) = pool.pair_up(&own, changes.as_deref(), key, self.lists)
        {
            return self.distinct_items(pool, pairs, changes.is_none(), key, schema);
        }
        // From here on, every item is compared with every other, as in kyaml.
        self.budget.spend(pool.0.len().saturating_pow(2).saturating_mul(COMPARISON_BYTES))?;
        let (changed, kept) = (changes.as_deref().unwrap_or_default(), own.as_slice());
        let order = if self.lists == Lists::Prepend { [changed, kept] } else { [kept, changed] };
        let identities = pool.identities(order.into_iter().flatten(), keys);
        if identities.is_empty() {
            return Ok(pool.gather(&own));
        }
        // A key that no item has plays no part.
        let used = given(&identities, keys.len());
        let keys = &pick(keys, &used);
        let mut merged = Vec::new();
        for identity in &identities {
            let values = &pick(identity, &used);
            let target = pool.find(&own, keys, values);
            let patch = changes.as_ref().map_or(target, |list| pool.find(list, keys, values));
            let target = target.filter(|_| changes.is_some());
            let (target_item, patch_item) = pool.pair(target, patch);
            let place = match self.node(target_item, patch_item, changes.is_none(), schema)? {
                Winner::Target => target,
                Winner::Patch => patch,
                Winner::Neither => None,
            };
            match place.filter(|&place| !pool.is_blank(place)) {
                Some(place) => {
                    pool.complete(place, keys, values)?;
                    pool.put(&mut merged, Some(place), keys, values)?;
                }
                None => pool.put(&mut own, None, keys, values)?,
            }
        }
        let (mut list, rest) =
            if self.lists == Lists::Prepend { (merged, own) } else { (own, merged) };
        rest.into_iter().try_for_each(|place| pool.add(&mut list, place, keys))?;
        Ok(pool.gather(&list))
    }

    /// Gives the same result in linear time for the usual list, whose items all have different keys.
    fn distinct_items(
        &self,
        mut pool: Pool,
        pairs: Vec<Pair>,
        adopted: bool,
        key: &str,
        schema: Option<Schema>,
    ) -> Result<Vec<Node>> {
        let mut items = Vec::with_capacity(pairs.len());
        for Pair { identity, target, patch } in pairs {
            let (target_item, patch_item) = pool.pair(target, patch);
            let winner = match self.node(target_item, patch_item, adopted, schema)? {
                Winner::Target => target,
                Winner::Patch => patch,
                Winner::Neither => None,
            };
            let Some(winner) = winner else { continue };
            pool.complete(winner, &[key], &[identity])?;
            // When kyaml prepends, it puts the target's own item back over the merged one.
            let place =
                if self.lists == Lists::Prepend { target.unwrap_or(winner) } else { winner };
            items.push(mem::replace(&mut pool.0[place], Node::null()));
        }
        Ok(items)
    }
}

/// The items of the two lists that have one key.
struct Pair {
    identity: Text,
    target: Option<Place>,
    patch: Option<Place>,
}

fn take_items(list: &mut Node) -> Vec<Node> {
    match &mut list.body {
        Body::Seq(items) => mem::take(items),
        _ => Vec::new(),
    }
}

/// The directive of a whole list is an item that holds nothing else.
fn take_directive(list: &mut Node) -> Result<Directive> {
    let first = list.items().iter().find(|item| item.get(DIRECTIVE).is_some());
    let Some(value) = first.filter(|item| item.entries().len() == 1).and_then(|i| i.get(DIRECTIVE))
    else {
        return Ok(Directive::Merge);
    };
    let (directive, text) = (Directive::parse(value)?, tree::text(value));
    if let Body::Seq(items) = &mut list.body {
        items
            .retain(|item| !is_blank(item) && item.get(DIRECTIVE).is_none_or(|v| v.text() != text));
    }
    Ok(directive)
}

fn is_blank(item: &Node) -> bool {
    item.is_empty() && Kind::of(item) != Kind::List
}

/// Which keys have a value in any of the identities; all of them if none has.
fn given(identities: &[impl AsRef<[Text]>], keys: usize) -> Vec<bool> {
    let is_given = |key| {
        identities.iter().any(|id| id.as_ref().get(key).is_some_and(|v: &Text| !v.is_empty()))
    };
    let given: Vec<_> = (0..keys).map(is_given).collect();
    if given.contains(&true) { given } else { vec![true; keys] }
}

fn pick<T: Clone>(all: &[T], wanted: &[bool]) -> Vec<T> {
    all.iter().zip(wanted).filter(|(_, wanted)| **wanted).map(|(item, _)| item.clone()).collect()
}

/// Two identities that agree on a key and clash on none become one with the values of both.
fn unite(a: &Identity, b: &Identity) -> Option<Identity> {
    let pairs = || a.iter().zip(b);
    let fit = pairs().any(|(a, b)| a == b)
        && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty());
    fit.then(|| pairs().map(|(a, b)| if a.is_empty() { b } else { a }.clone()).collect())
}

struct Pool(Vec<Node>);

impl Pool {
    fn is_blank(&self, place: Place) -> bool {
        is_blank(&self.0[place])
    }

    fn pair(
        &mut self,
        a: Option<Place>,
        b: Option<Place>,
    ) -> (Option<&mut Node>, Option<&mut Node>) {
        match (a, b) {
            (Some(a), Some(b)) => match self.0.get_disjoint_mut([a, b]) {
                Ok([a, b]) => (Some(a), Some(b)),
                Err(_) => (None, None),
            },
            (Some(a), None) => (self.0.get_mut(a), None),
            (None, b) => (None, b.and_then(|b| self.0.get_mut(b))),
        }
    }

    /// The items by key, in the order of the result. `None` if a key is blank or repeats in a list.
    fn pair_up(
        &self,
        own: &[Place],
        changes: Option<&[Place]>,
        key: &str,
        lists: Lists,
    ) -> Option<Vec<Pair>> {
        let (targets, patches) = match changes {
            Some(changes) => (own, changes),
            None => (&[][..], own),
        };
        let order = if lists == Lists::Prepend { [patches, targets] } else { [targets, patches] };
        let mut pairs = Vec::new();
        let mut positions = HashMap::new();
        for &place in order.into_iter().flatten() {
            let item = &self.0[place];
            let identity = if key.is_empty() { item } else { item.get(key)? };
            if identity.value().is_empty() {
                return None;
            }
            let position = *positions.entry(identity.text()).or_insert(pairs.len());
            if position == pairs.len() {
                pairs.push(Pair { identity: tree::text(identity), target: None, patch: None });
            }
            // The target's items come first in the pool.
            let pair = &mut pairs[position];
            let side = if place < targets.len() { &mut pair.target } else { &mut pair.patch };
            if side.replace(place).is_some() {
                return None;
            }
        }
        Some(pairs)
    }

    fn identities<'a>(
        &self,
        places: impl Iterator<Item = &'a Place>,
        keys: &[&str],
    ) -> Vec<Identity> {
        let mut all: Vec<Identity> = Vec::new();
        for item in places.map(|&place| &self.0[place]) {
            let value = |key: &&str| match *key {
                "" => tree::text(item),
                key => item.get(key).filter(|v| !v.is_null()).map(tree::text).unwrap_or_default(),
            };
            let identity = keys.iter().map(value).collect();
            if !all.contains(&identity) {
                all.push(identity);
            }
        }
        for first in (0..all.len()).filter(|_| keys.len() > 1) {
            let identity = all[first].clone();
            for second in 0..all.len() {
                if let Some(united) = unite(&identity, &all[second]) {
                    all[first].clone_from(&united);
                    all[second] = united;
                }
            }
        }
        all
    }

    /// The first item with the values that are not blank.
    fn find(&self, list: &[Place], keys: &[&str], values: &[Text]) -> Option<Place> {
        let all_blank = values.iter().all(Text::is_empty);
        list.iter().copied().find(|&place| {
            let item = &self.0[place];
            let mut pairs = keys.iter().zip(values).filter(|(_, v)| all_blank || !v.is_empty());
            pairs.all(|(key, value)| match *key {
                "" => item.text() == value,
                key => item.get(key).is_some_and(|found| found.text() == value),
            })
        })
    }

    /// Writes into an item the values that it was found by.
    fn complete(&mut self, place: Place, keys: &[&str], values: &[Text]) -> Result<()> {
        let item = &mut self.0[place];
        for (key, value) in keys.iter().zip(values).filter(|(_, value)| !value.is_empty()) {
            if key.is_empty() {
                tree::set_scalar(item, value.clone(), Tag::Unset)?;
            } else if item.get(key).is_none() {
                tree::set_field(item, key, Node::scalar(value.clone(), Tag::Unset))?;
            }
        }
        Ok(())
    }

    /// Replaces or removes every item with these values, where a blank value stands for any.
    fn put(
        &self,
        list: &mut Vec<Place>,
        new: Option<Place>,
        keys: &[&str],
        values: &[Text],
    ) -> Result<()> {
        let spares_others = keys.first().is_some_and(|k| !k.is_empty())
            && values.first().is_some_and(|v| !v.is_empty());
        let mut found = false;
        super::try_retain(list, |place| {
            let item = &self.0[*place];
            if is_blank(item) || values.is_empty() {
                return Ok(false);
            }
            if spares_others && Kind::of(item) != Kind::Map {
                return Ok(true);
            }
            for (key, value) in keys.iter().zip(values) {
                let matches = if key.is_empty() {
                    Kind::Scalar.check(item)?;
                    item.text() == value
                } else {
                    Kind::Map.check(item)?;
                    item.get(key).is_some_and(|own| value.is_empty() || own.text() == value)
                };
                if !matches {
                    return Ok(true);
                }
            }
            found = true;
            *place = new.unwrap_or(*place);
            Ok(new.is_some())
        })?;
        list.extend(new.filter(|&new| !found && !self.0[new].is_null()));
        Ok(())
    }

    fn add(&self, list: &mut Vec<Place>, place: Place, keys: &[&str]) -> Result<()> {
        let item = &self.0[place];
        if keys.first().is_none_or(|key| key.is_empty()) {
            return self.put(list, Some(place), &[""], &[tree::text(item)]);
        }
        Kind::Map.check(item)?;
        let mut values = Vec::new();
        for key in keys {
            match item.get(key) {
                Some(value) => values.push(tree::text(value)),
                None => list.push(place),
            }
        }
        if keys.len() > 1 {
            self.put(list, None, keys, &values)?;
        }
        self.put(list, Some(place), keys, &values)
    }

    fn gather(mut self, list: &[Place]) -> Vec<Node> {
        let mut items = Vec::with_capacity(list.len());
        for (index, place) in list.iter().enumerate() {
            let item = &mut self.0[*place];
            let comes_again = list[index + 1..].contains(place);
            items.push(if comes_again { item.clone() } else { mem::replace(item, Node::null()) });
        }
        items
    }
}
