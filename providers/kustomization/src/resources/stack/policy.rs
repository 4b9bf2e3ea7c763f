//! The arguments that say how a stack treats its objects.

use std::collections::BTreeMap;

use interlock::{Model, Result, Set};
use serde_json::Value;

use crate::id::ObjectId;
use crate::resources::manifest::Manifest;
use crate::resources::{field_path, ready};

const KEEP: &str = "interlock.terraform/keep";
const ANY: &str = "*";

#[derive(Default, Model)]
pub struct Policy {
    /// After applying, wait until workloads have rolled out, Jobs are complete, and pods and custom
    /// resources that report a `Ready` condition are ready.
    wait: Option<bool>,
    /// Conditions to wait for, by the objects' id or pattern, as in
    /// `{ "example.com/Database/*/*" = ["Synced"] }`.
    #[tf(check = check_keys, each = ready::check_conditions)]
    wait_for: Option<BTreeMap<String, Set<String>>>,
    /// Fields whose live values are no drift, by the objects' id or pattern, as in
    /// `{ "apps/Deployment/*/*" = ["spec.replicas"] }`. An update keeps them until their declared
    /// value changes.
    #[tf(check = check_keys, each = field_path::check)]
    ignore_fields: Option<BTreeMap<String, Vec<String>>>,
    /// The ids or patterns of existing objects to take over. One that another stack, Helm, Argo CD
    /// or Flux holds must be named by its whole id.
    #[tf(each = check_pattern)]
    adopt: Option<Set<String>>,
    /// The ids or patterns of objects that stay in the cluster when they leave the build or the
    /// stack is destroyed. So does an object with the annotation `interlock.terraform/keep: "true"`.
    #[tf(each = check_pattern)]
    keep: Option<Set<String>>,
    /// Let an apply prune or replace objects that hold data: PersistentVolumeClaims,
    /// PersistentVolumes, Namespaces, CRDs, custom resources, and StatefulSets that delete their claims.
    allow_data_loss: Option<bool>,
}

/// How `adopt` names an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Mention {
    Absent,
    ByPattern,
    ById,
}

fn check_pattern(pattern: &str) -> Result<()> {
    if pattern == ANY {
        return Ok(());
    }
    let parsed = pattern.parse::<ObjectId>();
    parsed
        .map(drop)
        .map_err(|error| error.hint("Any whole part may be *, and * alone is every object."))
}

fn check_keys<T>(map: &BTreeMap<String, T>) -> Result<()> {
    map.keys().try_for_each(|pattern| check_pattern(pattern))
}

fn parts(id: &ObjectId) -> [&str; 4] {
    [&id.group, &id.kind, &id.namespace, &id.name]
}

fn mention(pattern: &str, id: &ObjectId) -> Mention {
    if pattern == ANY {
        return Mention::ByPattern;
    }
    let Ok(pattern) = pattern.parse() else { return Mention::Absent };
    let pattern = parts(&pattern);
    let id = parts(id);
    if pattern == id {
        Mention::ById
    } else if pattern.iter().zip(id).all(|(pattern, part)| *pattern == ANY || *pattern == part) {
        Mention::ByPattern
    } else {
        Mention::Absent
    }
}

fn values_for<T: AsRef<[String]>>(entries: Vec<(&String, T)>, id: &ObjectId) -> Vec<String> {
    let matching = entries.iter().filter(|(pattern, _)| mention(pattern, id) != Mention::Absent);
    matching.flat_map(|(_, values)| values.as_ref()).cloned().collect()
}

impl Policy {
    pub fn waits(&self) -> bool {
        self.wait == Some(true)
    }

    pub fn allows_data_loss(&self) -> bool {
        self.allow_data_loss == Some(true)
    }

    pub fn conditions(&self, id: &ObjectId) -> Vec<String> {
        let entries =
            self.wait_for.iter().flatten().map(|(pattern, set)| (pattern, set.as_slice()));
        values_for(entries.collect(), id)
    }

    pub fn ignored_fields(&self, manifest: &Manifest) -> Vec<String> {
        let mut fields = values_for(self.ignore_fields.iter().flatten().collect(), &manifest.id);
        // Kubernetes itself writes the rules of an aggregated role, which manifests declare as empty.
        if manifest.id.kind == "ClusterRole" && manifest.value["aggregationRule"].is_object() {
            fields.push("rules".to_owned());
        }
        fields
    }

    pub fn adoption(&self, id: &ObjectId) -> Mention {
        let patterns = self.adopt.iter().flat_map(|patterns| patterns.iter());
        let mentions: Vec<_> = patterns.map(|pattern| mention(pattern, id)).collect();
        let strongest = [Mention::ById, Mention::ByPattern];
        strongest.into_iter().find(|it| mentions.contains(it)).unwrap_or(Mention::Absent)
    }

    pub fn keeps(&self, id: &ObjectId) -> bool {
        let mut patterns = self.keep.iter().flat_map(|patterns| patterns.iter());
        patterns.any(|pattern| mention(pattern, id) != Mention::Absent)
    }
}

pub fn is_marked_to_keep(object: &Value) -> bool {
    object["metadata"]["annotations"][KEEP] == "true"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts() {
        let id = "apps/Deployment/shop/web".parse().unwrap();
        assert!(mention("apps/Deployment/shop/web", &id) == Mention::ById);
        for pattern in ["*", "*/*/shop/*", "apps/Deployment/*/web"] {
            assert!(mention(pattern, &id) == Mention::ByPattern, "{pattern}");
        }
        for pattern in ["_/Deployment/shop/web", "apps/Deployment/_/web", "apps/Deployment/shop/w*"]
        {
            assert!(mention(pattern, &id) == Mention::Absent, "{pattern}");
        }
    }
}
