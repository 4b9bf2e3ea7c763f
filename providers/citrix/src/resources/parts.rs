//! Attributes and rules that several platforms share.

use std::collections::HashSet;

use interlock::{Model, Path, Result, bail};
use serde_json::json;

use super::{Body, body};
use crate::api::{LivePool, Node, Wanted};

const MANAGED_BY: &str = "ManagedBy";
/// The service allows few signs in a name.
pub const STAMP_NAME: &str = "InterlockStamp";
const RESERVED_PREFIXES: [&str; 4] = ["citrix_", "imagemanagementprep_", "taskdata_", "taskstate_"];

#[derive(Clone, Default, Model)]
pub struct Tags {
    /// Whether Citrix tags the virtual machines that it provisions.
    #[tf(default = true)]
    vm_tagging: bool,
    /// Metadata of the pool. Entries that others add are left alone.
    #[tf(check = check_metadata)]
    metadata: Option<Vec<Entry>>,
}

#[derive(Clone, Model)]
struct Entry {
    /// The entry's name.
    #[tf(key)]
    name: String,
    /// Its value, which cannot be empty.
    value: String,
}

fn check_metadata(entries: &[Entry]) -> Result<()> {
    not_empty(entries)?;
    let mut names = HashSet::new();
    for Entry { name, value } in entries {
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
        if name.is_empty() || value.is_empty() {
            bail!(
                "entry {name:?} needs a name and a value; to the service an empty value means removal"
            );
        }
        if !names.insert(lower) {
            bail!("the name {name:?} is given twice; case does not count");
        }
    }
    Ok(())
}

impl Tags {
    /// `own` with the members for the tags.
    pub fn add_to(&self, mut own: Body, prior: Option<&Self>) -> Body {
        let entries = || self.metadata.iter().flatten();
        let removed = prior.into_iter().flat_map(|prior| prior.metadata.iter().flatten());
        let removed =
            removed.filter(|old| !entries().any(|entry| same_name(&entry.name, &old.name)));
        let metadata: Vec<_> = ([(MANAGED_BY, "Terraform")].into_iter())
            .chain(entries().map(|entry| (entry.name.as_str(), entry.value.as_str())))
            .chain(removed.map(|old| (old.name.as_str(), "")))
            .map(|(name, value)| json!({ "Name": name, "Value": value }))
            .collect();
        own.extend(body!("VmTagging": self.vm_tagging, "Metadata": metadata));
        own
    }

    pub fn absorb(&mut self, live: &LivePool) {
        self.vm_tagging = live.vm_tagging.unwrap_or(self.vm_tagging);
        let kept =
            self.metadata.take().into_iter().flatten().filter_map(|Entry { name, .. }| {
                let served = live.metadata.iter().find(|pair| same_name(&pair.name, &name))?;
                Some(Entry { name, value: served.value.clone() })
            });
        self.metadata = Some(kept.collect::<Vec<_>>()).filter(|kept| !kept.is_empty());
    }
}

pub fn not_empty<T>(list: &[T]) -> Result<()> {
    if list.is_empty() {
        bail!("expected at least one element");
    }
    Ok(())
}

pub fn check_names(names: &[String]) -> Result<()> {
    not_empty(names)?;
    let mut seen = HashSet::new();
    names
        .iter()
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |twice| bail!("{twice:?} is given twice"))
}

fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Makes `East US` and `eastus` one region.
pub fn region_key(region: &str) -> String {
    region.to_lowercase().replace(' ', "")
}

/// A reply that lacks a name is no reason to replace a pool.
pub fn absorb_name(ours: &mut String, served: &str) {
    if !served.is_empty() {
        served.clone_into(ours);
    }
}

pub fn absorb_region(ours: &mut String, served: &Node) {
    if !same_name(ours, &served.id) || ours.is_empty() {
        absorb_name(ours, &served.name);
    }
}

/// Pairs what is served with our names, which keep their order and spelling. What has gone is
/// dropped, and what is new comes last.
pub fn in_our_order<'a>(
    ours: &[&str],
    served: &'a [Node],
    name_of: fn(&Node) -> &str,
) -> Vec<(String, &'a Node)> {
    let mut places = vec![None; served.len()];
    for is_same in [|a: &str, b: &str| a == b, same_name] {
        for (place, name) in ours.iter().enumerate() {
            let is_free =
                |index: &usize| places[*index].is_none() && is_same(name, name_of(&served[*index]));
            if let Some(index) =
                (0..served.len()).find(is_free).filter(|_| !places.contains(&Some(place)))
            {
                places[index] = Some(place);
            }
        }
    }
    let mut paired: Vec<_> = places.into_iter().zip(served).collect();
    paired.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    let mut named = HashSet::new();
    let paired = paired.into_iter().filter(|(_, node)| named.insert(name_of(node)));
    paired
        .map(|(place, node)| (place.map_or(name_of(node), |place| ours[place]).to_owned(), node))
        .collect()
}

pub fn whole_name(node: &Node) -> &str {
    &node.name
}

pub fn absorb_names(ours: &mut Vec<String>, served: &[Node], name_of: fn(&Node) -> &str) {
    let names: Vec<&str> = ours.iter().map(String::as_str).collect();
    *ours = in_our_order(&names, served, name_of).into_iter().map(|(name, _)| name).collect();
}

pub fn networks<'a>(names: &'a [String], at: impl Into<Path>) -> Wanted<'a> {
    Wanted::new("Network", "network", names, at)
}

pub fn xd_paths(nodes: Vec<Node>) -> Vec<String> {
    nodes.into_iter().map(|node| node.xd_path).collect()
}

pub fn relative_paths(nodes: Vec<Node>) -> Vec<String> {
    nodes.into_iter().map(|node| node.relative_path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_our_order_and_spelling() {
        let served = ["new", "lab", "LAB", "Apps", "new"]
            .map(|name| Node { name: name.into(), ..Node::default() });
        let mut ours = ["LAB", "gone", "apps", "Lab"].map(String::from).to_vec();
        absorb_names(&mut ours, &served, whole_name);
        assert_eq!(ours, ["LAB", "apps", "Lab", "new"]);
    }
}
