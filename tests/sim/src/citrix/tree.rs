//! The resources below one connection.

use super::path::{Path, stem, suffix};
use crate::uuid::uuid;

/// A resource. The root has no segment.
#[derive(Default)]
pub struct Node {
    pub segment: String,
    pub id: String,
    pub name: String,
    /// How many more uncached listings it takes until listings show it.
    pub hidden_for: usize,
    pub children: Vec<Node>,
}

impl Node {
    pub fn root(name: &str) -> Self {
        Self { id: uuid(), name: name.to_owned(), ..Self::default() }
    }

    fn child_of(parent: &Self, segment: &str) -> Self {
        let name = stem(segment);
        let id = match (suffix(&parent.segment), suffix(segment)) {
            (_, "region") => name.to_lowercase().replace(' ', ""),
            ("resourcegroup", _) => format!("{}/{name}", parent.name),
            _ => uuid(),
        };
        let zone = suffix(segment) == "availabilityzone";
        let name = if zone { format!("{name} (vpc-0abc)") } else { name };
        Self { segment: segment.to_owned(), id, name, ..Self::default() }
    }

    /// The exact spelling wins, then any case, then a region's id.
    fn position(&self, segment: &str) -> Option<usize> {
        let find = |is: &dyn Fn(&Self) -> bool| self.children.iter().position(is);
        find(&|child| child.segment == segment)
            .or_else(|| find(&|child| child.segment.eq_ignore_ascii_case(segment)))
            .or_else(|| find(&|child| format!("{}.region", child.id).eq_ignore_ascii_case(segment)))
    }

    /// The resource at `segments`, and those segments as the service spells them.
    pub fn find(&mut self, segments: &[String]) -> Option<(&mut Self, Vec<String>)> {
        let (mut node, mut spelt) = (self, Vec::new());
        for segment in segments {
            let at = node.position(segment)?;
            node = &mut node.children[at];
            spelt.push(node.segment.clone());
        }
        Some((node, spelt))
    }

    /// The resource at `path`, made with its parents if need be.
    pub fn add(&mut self, path: &str) -> &mut Self {
        let mut node = self;
        for segment in Path::parse(path).segments {
            let at = node.children.iter().position(|child| child.segment == segment);
            let at = at.unwrap_or_else(|| {
                node.children.push(Self::child_of(node, &segment));
                node.children.len() - 1
            });
            node = &mut node.children[at];
        }
        node
    }

    /// Its `ResourceType`.
    pub fn kind(&self) -> String {
        let mut kind = match suffix(&self.segment) {
            "" => "Connection",
            "virtualprivatecloud" | "sharedvirtualprivatecloud" => "VirtualPrivateCloud",
            "availabilityzone" => "AvailabilityZone",
            "computeresource" => "ComputeResource",
            "hostgroup" => "HostGroup",
            "resourcegroup" => "ResourceGroup",
            other => other,
        }
        .to_owned();
        if let Some(first) = kind.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        kind
    }
}
