//! Finds the live element that each configured one stands for, so that what the model lacks stays
//! with its element when others come, go or move.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value as Json;

use super::{is_sent, read};
use crate::plan::{Mode, meaning};
use crate::{Field, Type, Value};

/// The search for similar elements is quadratic, so it is left out beyond this many comparisons.
const MOST_COMPARISONS: usize = 100_000;

/// The meanings of the fields by which an element is known.
type Traits = Vec<Value>;

/// For each of `wanted`, its index in `live`. Elements with a key pair by it alone. Others pair if
/// they are equal, then if most of their fields are, and last in a list by position.
pub fn pair(ty: &Type, element: &Type, wanted: &[Value], live: &[Json]) -> Vec<Option<usize>> {
    let by_position = || (0..wanted.len()).map(|index| (index < live.len()).then_some(index));
    let Type::Object(schema) = element else { return by_position().collect() };
    let has_no_choice = matches!((ty, wanted, live), (Type::List(_), [_], [_]));
    if wanted.is_empty() || live.is_empty() || (has_no_choice && schema.key().is_none()) {
        return by_position().collect();
    }
    let fields: Vec<&Field> = match schema.key() {
        Some(key) => vec![key],
        None => schema.fields.iter().filter(|it| is_sent(it) && !it.api.concealed).collect(),
    };
    let traits = |element: &Value| -> Traits {
        let is_unsent = |field: &Field| !is_sent(field);
        let of =
            |it: &&Field| meaning::of_field(it, element.get(it.name), Mode::Legacy, &is_unsent);
        fields.iter().map(of).collect()
    };
    let read = |json| read::value(element, json, &Value::Null).map(|found| found.value);
    let wanted: Vec<Traits> = wanted.iter().map(traits).collect();
    let live: Vec<Traits> =
        live.iter().map(|json| traits(&read(json).unwrap_or_default())).collect();

    let mut equal: BTreeMap<&Traits, VecDeque<usize>> = BTreeMap::new();
    for (index, traits) in live.iter().enumerate() {
        equal.entry(traits).or_default().push_back(index);
    }
    let mut pairs: Vec<_> = wanted.iter().map(|it| equal.get_mut(it)?.pop_front()).collect();
    if schema.key().is_some() {
        return pairs;
    }

    let mut free: Vec<usize> = equal.into_values().flatten().collect();
    free.sort_unstable();
    pair_similar(&wanted, &live, &mut pairs, &mut free);
    if matches!(ty, Type::List(_)) {
        for (index, pair) in pairs.iter_mut().enumerate() {
            if pair.is_none() && free.binary_search(&index).is_ok() {
                *pair = Some(index);
            }
        }
    }
    pairs
}

/// For each of `live`, the element of `priors` that stands for it, or else null.
pub fn priors_of<'a>(
    ty: &Type,
    element: &Type,
    priors: &'a [Value],
    live: &[Json],
) -> Vec<&'a Value> {
    let mut found = vec![&Value::Null; live.len()];
    for (place, prior) in pair(ty, element, priors, live).into_iter().zip(priors) {
        if let Some(place) = place {
            found[place] = prior;
        }
    }
    found
}

/// The best matches are made first.
fn pair_similar(
    wanted: &[Traits],
    live: &[Traits],
    pairs: &mut [Option<usize>],
    free: &mut Vec<usize>,
) {
    let unpaired: Vec<usize> = (0..pairs.len()).filter(|index| pairs[*index].is_none()).collect();
    if unpaired.len().saturating_mul(free.len()) > MOST_COMPARISONS {
        return;
    }
    let mut matches = Vec::new();
    for &index in &unpaired {
        for &place in free.iter() {
            let both = wanted[index].iter().zip(&live[place]);
            let differing = both.clone().filter(|(a, b)| a != b).count();
            let agreeing = both.filter(|(a, b)| a == b && !a.is_null()).count();
            if agreeing > differing {
                matches.push((differing, index, place));
            }
        }
    }
    matches.sort_unstable();
    for (_, index, place) in matches {
        if pairs[index].is_none()
            && let Ok(position) = free.binary_search(&place)
        {
            pairs[index] = Some(free.remove(position));
        }
    }
}
