//! Strategic merge as kyaml does it, which is not quite kubectl's.
//!
//! The walk covers the whole target, not only the patched paths, and it tidies as it goes: blank
//! values vanish and repeated keys of merging lists collapse.

mod list;

use std::collections::HashSet;
use std::mem;

use interlock_goyaml::{Body, Entry, Node};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::nodes::tree::{self, KeyIndex, Kind};
use crate::resource::schema::{self, Schema, Schemas};

const DIRECTIVE: &str = "$patch";

/// Where a patch's new items go in a merging list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lists {
    Append,
    Prepend,
}

/// Merges `patch` into `target`, spoiling it. False if the patch deletes the target.
pub(crate) fn strategic(
    target: &mut Node,
    patch: &mut Node,
    schemas: &Schemas,
    lists: Lists,
    budget: &Budget,
) -> Result<bool> {
    let winner = Merge { schemas, lists, budget }.node(Some(target), Some(patch), false, None)?;
    if winner == Winner::Patch {
        mem::swap(target, patch);
    }
    Ok(winner != Winner::Neither)
}

/// The same for an object, which kustomize leaves alone when asked to replace all of it.
pub(crate) fn into_object(
    object: &mut Node,
    patch: &mut Node,
    schemas: &Schemas,
    budget: &Budget,
) -> Result<bool> {
    let merge = Merge { schemas, lists: Lists::Prepend, budget };
    Ok(merge.node(Some(object), Some(patch), false, None)? != Winner::Neither)
}

/// Which of the two nodes holds the result.
#[derive(Clone, Copy, PartialEq)]
enum Winner {
    Target,
    Patch,
    Neither,
}

#[derive(PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    fn parse(value: &Node) -> Result<Self> {
        match value.text() {
            "merge" => Ok(Self::Merge),
            "replace" => Ok(Self::Replace),
            "delete" => Ok(Self::Delete),
            other => fail!("unknown patch strategy '{other}'; use merge, replace or delete"),
        }
    }

    fn take_from(map: &mut Node) -> Result<Self> {
        let Some(directive) = map.get(DIRECTIVE).map(Self::parse).transpose()? else {
            return Ok(Self::Merge);
        };
        map.remove(DIRECTIVE);
        Ok(directive)
    }
}

struct Merge<'a> {
    schemas: &'a Schemas,
    lists: Lists,
    budget: &'a Budget,
}

impl Merge<'_> {
    /// `adopted` is for a node inside a part of the patch that had nothing to merge with. kyaml
    /// merges such a part with itself, which carries out its directives and drops its nulls.
    fn node(
        &self,
        mut target: Option<&mut Node>,
        patch: Option<&mut Node>,
        adopted: bool,
        schema: Option<Schema>,
    ) -> Result<Winner> {
        let present = [target.as_deref(), patch.as_deref()].map(|n| n.filter(|n| !n.is_null()));
        let present = || present.iter().flatten().copied();
        let Some(kind) = present().next().map(Kind::of) else {
            let is_spelled = target.is_some_and(|null| !null.text().is_empty());
            return Ok(if patch.is_none() && is_spelled {
                Winner::Target
            } else {
                Winner::Neither
            });
        };
        present().try_for_each(|node| kind.check(node))?;
        let whole = match &patch {
            Some(patch) if patch.is_null() => Winner::Neither,
            Some(_) => Winner::Patch,
            None => Winner::Target,
        };
        if kind == Kind::Scalar || whole == Winner::Neither {
            return Ok(whole);
        }
        let commented = present().find_map(schema::in_comment);
        let schema = match &commented {
            Some(comment) => self.schemas.resolve(comment).or(Some(Schema::Custom(comment))),
            None => schema.or_else(|| present().find_map(|node| self.schemas.of_object(node))),
        };
        if let (Some(target), Some(patch)) = (&mut target, &patch)
            && !target.is_scalar()
            && target.is_empty()
        {
            target.style = patch.style;
        }
        let target = target.filter(|target| !target.is_null());
        if kind == Kind::Map {
            return self.map(target, patch, adopted, schema);
        }
        match schema.and_then(|schema| Some((schema.merge_keys()?, self.schemas.items(schema)))) {
            Some((keys, items)) => self.list(target, patch, adopted, &keys, items),
            None => Ok(whole),
        }
    }

    fn map(
        &self,
        target: Option<&mut Node>,
        mut patch: Option<&mut Node>,
        adopted: bool,
        schema: Option<Schema>,
    ) -> Result<Winner> {
        let directive = match patch.as_deref_mut().map(Directive::take_from) {
            Some(Err(error)) if target.is_some() || adopted => return Err(error),
            Some(Ok(directive)) => directive,
            _ => Directive::Merge,
        };
        match (directive, target, patch) {
            (Directive::Merge, Some(target), patch) => {
                self.fields(target, patch, schema).map(|()| Winner::Target)
            }
            (Directive::Delete, ..) | (_, _, None) => Ok(Winner::Neither),
            (_, _, Some(patch)) => self.adopt(patch, schema).map(|()| Winner::Patch),
        }
    }

    fn field(
        &self,
        key: &str,
        target: Option<&mut Node>,
        patch: Option<&mut Node>,
        adopted: bool,
        map: Option<Schema>,
    ) -> Result<Winner> {
        tree::check_key(key)?;
        let schema = map.and_then(|map| self.schemas.field(map, key));
        self.node(target, patch, adopted, schema).map_err(|error: Error| error.during(key))
    }

    fn fields(
        &self,
        target: &mut Node,
        patch: Option<&mut Node>,
        map: Option<Schema>,
    ) -> Result<()> {
        let Body::Map(fields) = &mut target.body else { return Ok(()) };
        let changes = match patch.map(|patch| &mut patch.body) {
            Some(Body::Map(changes)) => mem::take(changes),
            _ => Vec::new(),
        };
        let index = KeyIndex::of(&changes);
        let mut changes: Vec<_> = changes.into_iter().map(Some).collect();
        try_retain(fields, |Entry { key, value, .. }| {
            // The first change with this key counts, and the others are dropped.
            let mut change = None;
            for place in index.places(key) {
                change = change.or(changes.get_mut(place).and_then(Option::take));
            }
            let patch = change.as_mut().map(|change| &mut change.value);
            let winner = self.field(key, Some(value), patch, false, map)?;
            match change {
                Some(change) if winner == Winner::Patch => tree::assign(value, change.value),
                _ => tree::quote_lookalike(value),
            }
            Ok(winner != Winner::Neither)
        })?;
        let mut added = HashSet::new();
        for mut change in changes.into_iter().flatten() {
            let is_repeat = added.contains(&change.key);
            let patch = Some(&mut change.value);
            if !is_repeat && self.field(&change.key, None, patch, false, map)? == Winner::Patch {
                added.insert(change.key.clone());
                tree::quote_lookalike(&mut change.value);
                fields.push(Entry {
                    key_style: change.key_style,
                    ..Entry::new(change.key, change.value)
                });
            }
        }
        Ok(())
    }

    fn adopt(&self, patch: &mut Node, map: Option<Schema>) -> Result<()> {
        let Body::Map(fields) = &mut patch.body else { return Ok(()) };
        try_retain(fields, |Entry { key, value, .. }| {
            let winner = self.field(key, None, Some(value), true, map)?;
            tree::quote_lookalike(value);
            Ok(winner != Winner::Neither)
        })
    }
}

fn try_retain<T>(items: &mut Vec<T>, mut keep: impl FnMut(&mut T) -> Result<bool>) -> Result<()> {
    let mut outcome = Ok(());
    items.retain_mut(|item| {
        outcome.is_err() || keep(item).map_err(|error| outcome = Err(error)).unwrap_or(true)
    });
    outcome
}
