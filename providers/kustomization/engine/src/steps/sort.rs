//! The order of the output.

use std::cmp::{Ordering, Reverse};

use crate::base::error::{Result, fail};
use crate::base::options::Order;
use crate::base::text::or;
use crate::config::{KindOrder, SortOptions};
use crate::resource::gvk::Gvk;
use crate::resource::object::Object;

const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

pub(crate) fn sort(
    objects: &mut [Object],
    options: Option<&SortOptions>,
    order: Order,
) -> Result<()> {
    let kinds = options.and_then(|options| options.legacy_sort_options.as_ref());
    match options.map(|options| options.order.as_str()) {
        Some("fifo") if kinds.is_some() => {
            fail!("sortOptions.legacySortOptions is set but the order is 'fifo', not 'legacy'")
        }
        Some("fifo") => {}
        None if order == Order::AsLoaded => {}
        Some("legacy") | None => {
            objects.sort_by_cached_key(|object| key(object, kinds));
            let both_namespaces = |a: &Object, b: &Object| is_namespace(a) && is_namespace(b);
            // The core Namespace leads those of other groups.
            for run in objects.chunk_by_mut(both_namespaces) {
                run.sort_by_key(|Object { id, .. }| {
                    Reverse(id.group.is_empty().then(|| spelling(id.gvk()).collect::<Vec<_>>()))
                });
            }
        }
        Some(_) => fail!("the field 'sortOptions.order' must be one of [fifo, legacy]"),
    }
    Ok(())
}

fn is_namespace(object: &Object) -> bool {
    object.id.kind == "Namespace"
}

fn key(object: &Object, kinds: Option<&KindOrder>) -> impl Ord + use<> {
    let id = &object.id;
    let rank = match kinds {
        Some(kinds) => rank(&id.kind, &kinds.order_first, &kinds.order_last),
        None => rank(&id.kind, &FIRST, &LAST),
    };
    let kind: Vec<u8> = spelling(id.gvk()).collect();
    (rank, kind, [or(&id.namespace, "~X"), or(&id.name, "~N")].join("|"))
}

/// The order that field specs are kept in.
pub(crate) fn compare_kinds(a: Gvk, b: Gvk) -> Ordering {
    if a == b {
        return Ordering::Equal;
    }
    let ranks = rank(a.kind, &FIRST, &LAST).cmp(&rank(b.kind, &FIRST, &LAST));
    ranks.then_with(|| spelling(a).cmp(spelling(b)))
}

fn rank(kind: &str, first: &[impl AsRef<str>], last: &[impl AsRef<str>]) -> isize {
    match last.iter().rposition(|listed| listed.as_ref() == kind) {
        Some(place) => place as isize + 1,
        None => first.iter().rev().position(|l| l.as_ref() == kind).map_or(0, |n| -1 - n as isize),
    }
}

fn spelling<'a>(Gvk { group, version, kind }: Gvk<'a>) -> impl Iterator<Item = u8> + 'a {
    [or(group, "~G"), "_", or(version, "~V"), "_", or(kind, "~K")].into_iter().flat_map(str::bytes)
}
