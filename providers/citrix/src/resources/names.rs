//! Lists of names, which the service returns in its own order and case.

use std::collections::HashSet;

use interlock::{Result, bail};

pub fn not_empty<T>(list: &[T]) -> Result<()> {
    if list.is_empty() {
        bail!("expected at least one element");
    }
    Ok(())
}

pub fn check_names(names: &[String]) -> Result<()> {
    not_empty(names)?;
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name) {
            bail!("{name:?} is given twice");
        }
    }
    Ok(())
}

pub fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Pairs what is served with our names, which keep their order and spelling. What has gone is
/// dropped, and what is new comes last.
pub fn in_our_order<'a, T>(
    ours: &[&str],
    served: &'a [T],
    name_of: fn(&T) -> &str,
) -> Vec<(String, &'a T)> {
    // For each served item, the position of its name among ours. Exact matches are made first.
    let mut places = vec![None; served.len()];
    for is_same in [|a: &str, b: &str| a == b, same_name] {
        for (place, name) in ours.iter().enumerate() {
            if places.contains(&Some(place)) {
                continue;
            }
            let is_match =
                |index: &usize| places[*index].is_none() && is_same(name, name_of(&served[*index]));
            if let Some(index) = (0..served.len()).find(is_match) {
                places[index] = Some(place);
            }
        }
    }
    let mut paired: Vec<_> = places.into_iter().zip(served).collect();
    paired.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    let mut named = HashSet::new();
    let paired = paired.into_iter().filter(|(_, item)| named.insert(name_of(item)));
    paired
        .map(|(place, item)| (place.map_or(name_of(item), |place| ours[place]).to_owned(), item))
        .collect()
}
