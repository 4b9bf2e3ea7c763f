//! Attributes and rules that several platforms share.

use interlock::{Model, Path};

use super::{Body, body};
use crate::api::{LivePool, Node, Wanted};
use crate::resources::metadata::{self, Entry, check_metadata};
use crate::resources::names::same_name;
pub use crate::resources::names::{check_names, in_our_order};

#[derive(Clone, Default, Model)]
pub struct Tags {
    /// Whether Citrix tags the virtual machines that it provisions.
    #[tf(default = true)]
    vm_tagging: bool,
    /// Metadata of the pool. Entries that others add are left alone.
    #[tf(check = check_metadata)]
    metadata: Option<Vec<Entry>>,
}

impl Tags {
    fn entries(&self) -> &[Entry] {
        self.metadata.as_deref().unwrap_or_default()
    }

    /// `own` with the members for the tags.
    pub fn add_to(&self, mut own: Body, prior: Option<&Self>) -> Body {
        let prior_entries = prior.map(Self::entries).unwrap_or_default();
        let mut pairs = vec![metadata::managed_by()];
        pairs.extend(metadata::changes(prior_entries, self.entries()));
        own.extend(body!("VmTagging": self.vm_tagging, "Metadata": pairs));
        own
    }

    pub fn refresh_from(&mut self, live: &LivePool) {
        self.vm_tagging = live.vm_tagging.unwrap_or(self.vm_tagging);
        self.metadata = metadata::refreshed(self.entries(), &live.metadata);
    }
}

/// Makes `East US` and `eastus` one region.
pub fn region_key(region: &str) -> String {
    region.to_lowercase().replace(' ', "")
}

/// A reply that lacks a name is no reason to replace a pool.
pub fn refresh_name(ours: &mut String, served: &str) {
    if !served.is_empty() {
        served.clone_into(ours);
    }
}

pub fn refresh_region(ours: &mut String, served: &Node) {
    if !same_name(ours, &served.id) || ours.is_empty() {
        refresh_name(ours, &served.name);
    }
}

pub fn whole_name(node: &Node) -> &str {
    &node.name
}

pub fn refresh_names(ours: &mut Vec<String>, served: &[Node], name_of: fn(&Node) -> &str) {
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
        refresh_names(&mut ours, &served, whole_name);
        assert_eq!(ours, ["LAB", "apps", "Lab", "new"]);
    }
}
