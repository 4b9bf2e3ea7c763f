//! The order in which objects are applied. They are deleted in the reverse order.

use std::collections::BTreeMap;

use crate::id::ObjectId;
use crate::resources::kinds;

/// The objects of one wave are written at the same time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wave {
    /// Namespaces and CRDs.
    Foundations,
    /// A token Secret is deleted if its account is missing.
    Accounts,
    /// What a pod needs when it starts.
    Settings,
    Workloads,
    /// They are deleted while their operators still run, which their finalizers need.
    CustomResources,
    /// Until its server runs, a webhook blocks the writes that it guards.
    Webhooks,
}

impl Wave {
    fn of(id: &ObjectId) -> Self {
        if !kinds::is_built_in(&id.group) {
            return Self::CustomResources;
        }
        match (id.group.as_str(), id.kind.as_str()) {
            (_, "Namespace" | "CustomResourceDefinition") => Self::Foundations,
            (_, "ServiceAccount" | "Role" | "ClusterRole") => Self::Accounts,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Webhooks,
            ("apps" | "batch" | "autoscaling", _) | (_, "Pod" | "ReplicationController") => {
                Self::Workloads
            }
            _ => Self::Settings,
        }
    }
}

/// The waves that have any of `items`, first to last.
pub fn waves<T>(items: Vec<T>, id_of: fn(&T) -> &ObjectId) -> Vec<Vec<T>> {
    let mut waves = BTreeMap::<Wave, Vec<T>>::new();
    for item in items {
        waves.entry(Wave::of(id_of(&item))).or_default().push(item);
    }
    waves.into_values().collect()
}
