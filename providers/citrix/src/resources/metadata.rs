//! Metadata entries. The service merges them by name, and others write entries too.

use std::collections::HashSet;

use interlock::{Model, Result, Stamp, bail};
use serde::{Deserialize, Serialize};

use super::names::{not_empty, same_name};
use crate::api::Pair;

const MANAGED_BY: &str = "ManagedBy";
/// The service allows few signs in a name.
const STAMP_NAME: &str = "InterlockStamp";
const RESERVED_PREFIXES: [&str; 4] = ["citrix_", "imagemanagementprep_", "taskdata_", "taskstate_"];

#[derive(Clone, Deserialize, Model, Serialize)]
pub struct Entry {
    /// The entry's name.
    #[tf(key)]
    name: String,
    /// Its value, which cannot be empty.
    value: String,
}

/// The rules of the current types.
pub fn check_metadata(entries: &[Entry]) -> Result<()> {
    not_empty(entries)?;
    for Entry { name, .. } in entries {
        let lower = name.to_lowercase();
        if name.eq_ignore_ascii_case(MANAGED_BY)
            || name.eq_ignore_ascii_case(STAMP_NAME)
            || RESERVED_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
        {
            bail!(
                "the name {name:?} is reserved, like {MANAGED_BY} and all that start {}",
                RESERVED_PREFIXES.join(", ")
            );
        }
    }
    check_entries(entries)
}

/// Refuses only what the service cannot store.
pub fn check_entries(entries: &[Entry]) -> Result<()> {
    let mut names = HashSet::new();
    for Entry { name, value } in entries {
        if name.is_empty() || value.is_empty() {
            bail!(
                "entry {name:?} needs a name and a value; to the service an empty value means removal"
            );
        }
        if !names.insert(name.to_lowercase()) {
            bail!("the name {name:?} is given twice; case does not count");
        }
    }
    Ok(())
}

pub fn managed_by() -> Pair {
    Pair::new(MANAGED_BY, "Terraform")
}

pub fn stamp_entry(stamp: &Stamp) -> Pair {
    Pair::new(STAMP_NAME, stamp.to_string())
}

pub fn value_of<'a>(served: &'a [Pair], name: &str) -> Option<&'a str> {
    served.iter().find(|pair| same_name(&pair.name, name)).map(|pair| pair.value.as_str())
}

pub fn stamp_in(served: &[Pair]) -> Option<&str> {
    value_of(served, STAMP_NAME)
}

/// The entries of a request that leads from `prior` to `wanted`. An empty value removes one.
pub fn changes(prior: &[Entry], wanted: &[Entry]) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = wanted.iter().map(|it| Pair::new(&it.name, &it.value)).collect();
    for old in prior {
        if value_of(&pairs, &old.name).is_none() {
            pairs.push(Pair::new(&old.name, ""));
        }
    }
    pairs
}

/// Those of our entries that still exist, with their served values.
pub fn refreshed(ours: &[Entry], served: &[Pair]) -> Option<Vec<Entry>> {
    let mut kept = Vec::new();
    for Entry { name, .. } in ours {
        if let Some(value) = value_of(served, name) {
            kept.push(Entry { name: name.clone(), value: value.to_owned() });
        }
    }
    if kept.is_empty() { None } else { Some(kept) }
}
