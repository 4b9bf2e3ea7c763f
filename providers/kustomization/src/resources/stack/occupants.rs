//! What others hold inside a Namespace or of a CRD's kind, which deleting that would delete too.

use std::time::Duration;

use interlock::Result;
use interlock::concurrency::concurrently;
use interlock::ownership::STAMP_KEY;
use interlock_kube::{Kind, Pages, Status};
use serde_json::Value;

use super::inventory::ID_LABEL;
use super::membership::{self, Holder};
use super::prune::Occasion;
use super::scope::Scope;
use crate::id::ObjectId;
use crate::resources::create::POLLS;
use crate::resources::kinds;
use crate::resources::manifest::text_at;

/// How long another resource gets to delete its objects, which the same run may be doing.
const DELETION_LIMIT: Duration = Duration::from_secs(20);
/// How long a list may fail, as one of an aggregated API does when its server is gone.
const LIST_RETRY_LIMIT: Duration = Duration::from_secs(10);
const KINDS_AT_ONCE: usize = 8;
/// Controllers copy labels to these, and do not mark them as their own.
const DERIVED: [&str; 2] = ["endpoints", "events"];

struct Occupant {
    name: String,
    /// Whether another Terraform resource holds it.
    may_leave: bool,
}

/// The name of an object that somebody applied and that would go with `live`, if there is one.
pub async fn lasting(
    scope: Scope<'_>,
    id: &ObjectId,
    live: &Value,
    occasion: Occasion,
) -> Result<Option<String>> {
    let Scope { cluster, cx, .. } = scope;
    let (mut kinds, namespace) = if kinds::is_namespace(id) {
        (cluster.namespaced_kinds(cx).await?, Some(id.name.as_str()))
    } else if kinds::is_definition(id) {
        let group = text_at(live, "/spec/group");
        let kind = text_at(live, "/spec/names/kind");
        (Vec::from_iter(cluster.kind_at_any_version(cx, group, kind).await?), None)
    } else {
        return Ok(None);
    };
    kinds.retain(|kind| !DERIVED.contains(&kind.resource.as_str()));

    let mut waiter = cx.waiter(DELETION_LIMIT).paced(POLLS);
    loop {
        let mut occupied = Vec::new();
        for found in
            concurrently(KINDS_AT_ONCE, kinds, |kind| first_of(scope, kind, namespace, occasion))
                .await
        {
            occupied.extend(found?);
        }
        let Some((_, occupant)) = occupied.iter().min_by_key(|(_, occupant)| occupant.may_leave)
        else {
            return Ok(None);
        };
        if !occupant.may_leave || waiter.again(&occupant.name).await.is_err() {
            return cx.check().map(|()| Some(occupant.name.clone()));
        }
        kinds = occupied.into_iter().map(|(kind, _)| kind).collect();
    }
}

async fn first_of(
    scope: Scope<'_>,
    kind: Kind,
    namespace: Option<&str>,
    occasion: Occasion,
) -> Result<Option<(Kind, Occupant)>> {
    let mut pages = Pages::new(scope.cluster, &kind, namespace, "").retry_limit(LIST_RETRY_LIMIT);
    loop {
        let page = match pages.next(scope.cx).await {
            Ok(Some(page)) => page,
            Ok(None) => return Ok(None),
            // Some kinds cannot be listed, or not with these credentials.
            Err(error) if Status::of(&error).is_some() => return Ok(None),
            Err(error) => return Err(error),
        };
        if let Some(occupant) = page.iter().find_map(|live| occupant(scope, live, occasion)) {
            return Ok(Some((kind, occupant)));
        }
    }
}

fn occupant(scope: Scope<'_>, live: &Value, occasion: Occasion) -> Option<Occupant> {
    let metadata = &live["metadata"];
    let is_inventory = metadata["labels"][ID_LABEL] == scope.set.id;
    let is_leaving = metadata["deletionTimestamp"].is_string()
        || (is_inventory && occasion == Occasion::Destroy);
    if is_leaving || !membership::is_managed(live) {
        return None;
    }
    let is_ours = is_inventory || scope.set.holder(live) == Holder::ThisStack;
    let name = format!("{} {}", text_at(live, "/kind"), text_at(live, "/metadata/name"));
    Some(Occupant { name, may_leave: !is_ours && metadata["annotations"][STAMP_KEY].is_string() })
}
