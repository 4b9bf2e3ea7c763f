//! An index of many objects that once had one name and kind, so that a reference need not try each.

use std::collections::HashMap;

use interlock_goyaml::Text;

use crate::nodes::history::History;
use crate::resource::object::Object;
use crate::steps::objects::{Objects, Slot};

type Affixes = fn(&History) -> &[Text];

const PREFIXES: Affixes = |history| &history.prefixes;
const SUFFIXES: Affixes = |history| &history.suffixes;

pub(super) struct Namesakes {
    by_present_namespace: HashMap<Text, Vec<Slot>>,
    by_first_namespace: HashMap<Text, Vec<Slot>>,
    /// Sorted by their prefixes, the last one first.
    by_prefixes: Vec<Slot>,
    /// Sorted by their suffixes, the last one first.
    by_suffixes: Vec<Slot>,
}

impl Namesakes {
    pub fn new(mut objects: Vec<(Slot, &Object)>) -> Self {
        let mut by_present_namespace = HashMap::<Text, Vec<Slot>>::new();
        let mut by_first_namespace = HashMap::<Text, Vec<Slot>>::new();
        for &(slot, object) in &objects {
            let present = object.id.borrow().effective_namespace();
            by_present_namespace.entry(present.into()).or_default().push(slot);
            let first = object.original_id().effective_namespace();
            by_first_namespace.entry(first.into()).or_default().push(slot);
        }
        let mut sorted_by = |affixes: Affixes| {
            objects.sort_by(|(_, a), (_, b)| {
                affixes(&a.history).iter().rev().cmp(affixes(&b.history).iter().rev())
            });
            objects.iter().map(|(slot, _)| *slot).collect()
        };
        let by_prefixes = sorted_by(PREFIXES);
        let by_suffixes = sorted_by(SUFFIXES);
        Self { by_present_namespace, by_first_namespace, by_prefixes, by_suffixes }
    }

    pub fn all(&self) -> &[Slot] {
        &self.by_prefixes
    }

    pub fn now_in(&self, namespace: &str) -> &[Slot] {
        self.by_present_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub fn first_in(&self, namespace: &str) -> &[Slot] {
        self.by_first_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    /// At least those whose prefixes and suffixes end as those of `history` do.
    pub fn with_affixes_like(&self, history: &History, objects: &Objects) -> Vec<&[Slot]> {
        let by_prefixes = ending_alike(&self.by_prefixes, PREFIXES, history, objects);
        let by_suffixes = ending_alike(&self.by_suffixes, SUFFIXES, history, objects);
        std::cmp::min_by_key(by_prefixes, by_suffixes, |lists| total_length(lists))
    }
}

pub(super) fn total_length(lists: &[&[Slot]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}

/// The runs of `sorted` whose affixes are an ending of those of `history`, or have those as theirs.
fn ending_alike<'a>(
    mut sorted: &'a [Slot],
    affixes: Affixes,
    history: &History,
    objects: &Objects,
) -> Vec<&'a [Slot]> {
    let mut runs = Vec::new();
    for (depth, own) in affixes(history).iter().rev().enumerate() {
        let affix = |slot: &Slot| affixes(&objects.get(*slot)?.history).iter().rev().nth(depth);
        let (shorter, longer) =
            sorted.split_at(sorted.partition_point(|slot| affix(slot).is_none()));
        runs.push(shorter);
        let start = longer.partition_point(|slot| affix(slot) < Some(own));
        let end = longer.partition_point(|slot| affix(slot) <= Some(own));
        sorted = longer.get(start..end).unwrap_or_default();
    }
    runs.push(sorted);
    runs
}
