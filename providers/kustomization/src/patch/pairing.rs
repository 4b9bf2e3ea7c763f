//! Which entries of a merged list are the same entry in the three documents.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde_json::Value;

use super::{Sides, same};

/// Past this many possible pairs, entries that share a key pair up in order.
const MAX_COMPARISONS: usize = 4096;

pub(super) struct Pairing {
    /// For each entry of the manifest, its index in the last manifest and in the live list.
    pub declared: Vec<(Option<usize>, Option<usize>)>,
    /// The indexes of the live entries that the manifest no longer declares, in order.
    pub dropped: Vec<usize>,
    /// Whether an entry lacks its key or shares it, so that a patch could not address it.
    pub ambiguous: bool,
}

/// The indexes of the entries with one key.
#[derive(Default)]
struct Group {
    original: Vec<usize>,
    modified: Vec<usize>,
    current: Vec<usize>,
}

impl Pairing {
    pub fn new(sides: Sides<[Value]>, key: Option<&str>) -> Self {
        let Sides { modified, current, .. } = sides;
        let original = sides.original.unwrap_or_default();
        let mut groups: HashMap<Option<&Value>, Group> = HashMap::new();
        for (index, entry) in original.iter().enumerate() {
            groups.entry(identity(entry, key)).or_default().original.push(index);
        }
        for (index, entry) in modified.iter().enumerate() {
            groups.entry(identity(entry, key)).or_default().modified.push(index);
        }
        for (index, entry) in current.iter().enumerate() {
            groups.entry(identity(entry, key)).or_default().current.push(index);
        }

        let declared = vec![(None, None); modified.len()];
        let mut pairing = Self { declared, dropped: Vec::new(), ambiguous: false };
        for (identity, mut group) in groups {
            let most = group.modified.len().max(group.current.len());
            pairing.ambiguous |= most > usize::from(identity.is_some());
            for (new, old) in pair(modified, &group.modified, original, &mut group.original) {
                pairing.declared[new].0 = Some(old);
            }
            for (new, live) in pair(modified, &group.modified, current, &mut group.current) {
                pairing.declared[new].1 = Some(live);
            }
            let gone = pair(original, &group.original, current, &mut group.current);
            pairing.dropped.extend(gone.into_iter().map(|(_, live)| live));
        }
        pairing.dropped.sort_unstable();
        pairing
    }

    /// Each entry of the manifest, with its other sides if it is live.
    pub fn entries<'a>(
        &self,
        sides: Sides<'a, [Value]>,
    ) -> impl Iterator<Item = (&'a Value, Option<Sides<'a, Value>>)> {
        sides.modified.iter().zip(&self.declared).map(move |(modified, &(old, live))| {
            let original = old.and_then(|old| sides.original?.get(old));
            let current = live.and_then(|live| sides.current.get(live));
            (modified, current.map(|current| Sides { original, modified, current }))
        })
    }
}

/// The value of an entry's key. A scalar is its own key.
pub(super) fn identity<'a>(entry: &'a Value, key: Option<&str>) -> Option<&'a Value> {
    key.map_or(Some(entry), |key| entry.get(key)).filter(|value| !value.is_null())
}

/// Pairs `seekers` in `left` with `free` in `right`, the most alike first. What is paired leaves
/// `free`.
fn pair(
    left: &[Value],
    seekers: &[usize],
    right: &[Value],
    free: &mut Vec<usize>,
) -> Vec<(usize, usize)> {
    let count = seekers.len().min(free.len());
    if !(2..=MAX_COMPARISONS).contains(&seekers.len().saturating_mul(free.len())) {
        return seekers.iter().copied().zip(free.drain(..count)).collect();
    }
    let mut candidates: Vec<_> =
        seekers.iter().flat_map(|&a| free.iter().map(move |&b| (a, b))).collect();
    candidates.sort_by_cached_key(|&(a, b)| Reverse(likeness(&left[a], &right[b])));
    let mut pairs: Vec<(usize, usize)> = Vec::with_capacity(count);
    for (a, b) in candidates {
        if pairs.iter().all(|pair| pair.0 != a && pair.1 != b) {
            pairs.push((a, b));
        }
    }
    free.retain(|&b| pairs.iter().all(|pair| pair.1 != b));
    pairs
}

/// Greater for fewer fields of `left` that `right` lacks or contradicts, then for more fields.
fn likeness(left: &Value, right: &Value) -> (Reverse<usize>, usize) {
    let fields = || left.as_object().into_iter().flatten();
    let equal = fields().filter(|(name, a)| right.get(name).is_some_and(|b| same(a, b))).count();
    (Reverse(fields().count() - equal), equal)
}
