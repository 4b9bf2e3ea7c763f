//! Taking objects out of a stack: deleting them, or leaving them in the cluster as nobody's.

use std::collections::BTreeSet;
use std::time::Duration;

use interlock::concurrency::concurrently;
use interlock::{Effect, Error, Remote, Removal, Result, Warning};
use serde_json::Value;

use super::inventory::{self, Contents, Inventory};
use super::membership::{self, Holder};
use super::policy::{self, Mention};
use super::scope::Scope;
use super::{MOST_LISTED, PARALLELISM, Views, listed, occupants, order};
use crate::id::ObjectId;
use crate::resources::create::POLLS;
use crate::resources::manifest::Manifest;
use crate::resources::target::{Run, Target};
use crate::resources::{annotation, kinds, remote};

/// How long a delete is tried again while others keep changing the object.
const RETRY_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The objects have left the build.
    Prune,
    Destroy,
}

enum Outcome {
    /// It is deleted, kept on purpose, or was not the stack's.
    Done,
    /// It was left in the cluster for this reason, which the user may not expect.
    Spared(String),
}

pub async fn destroy(scope: Scope<'_>, state: &Views) -> Result<()> {
    let inventory = Inventory::new(scope);
    let cx = scope.cx;
    if !cx.is_lost(&inventory).await? {
        let contents = inventory::contents(inventory.find(cx).await?.as_ref(), state)?;
        remove_all(scope, &contents, Occasion::Destroy, &mut BTreeSet::new()).await?;
    }
    cx.delete_held(&inventory).await
}

/// Removes `doomed` wave by wave, and adds each id that is done to `removed`. It stops after a wave
/// with a failure, since a custom resource that is stuck still needs its operator.
pub async fn remove_all(
    scope: Scope<'_>,
    to_delete: &Contents,
    occasion: Occasion,
    removed: &mut BTreeSet<String>,
) -> Result<()> {
    let mut spared = Vec::new();
    let mut failures = Vec::new();
    for wave in order::waves(to_delete.iter().collect(), |(_, id)| *id).into_iter().rev() {
        for (key, outcome) in
            concurrently(PARALLELISM, wave, |entry| remove(scope, entry, occasion)).await
        {
            match outcome {
                Ok(Outcome::Done) => {}
                Ok(Outcome::Spared(reason)) => spared.push(format!("{key}: {reason}")),
                Err(error) => {
                    failures.push(error.context(format!("Cannot delete {key}")));
                    continue;
                }
            }
            removed.insert(key.clone());
        }
        if !failures.is_empty() {
            break;
        }
    }
    let name = scope.set.name();
    if !spared.is_empty() {
        spared.sort();
        scope.cx.warn(
            Warning::new(format!("Objects of {name} were left in the cluster"))
                .hint(listed(spared.iter())),
        );
    }
    if failures.is_empty() {
        return Ok(());
    }
    for failure in failures.into_iter().take(MOST_LISTED) {
        scope.cx.error(failure);
    }
    let left: Vec<_> = to_delete.keys().filter(|id| !removed.contains(*id)).collect();
    Err(Error::new(format!("{} objects of {name} are not deleted yet", left.len()))
        .hint(listed(left.iter())))
}

async fn remove<'a>(
    scope: Scope<'_>,
    (key, id): (&'a String, &ObjectId),
    occasion: Occasion,
) -> (&'a String, Result<Outcome>) {
    let mut retrier = scope.cx.retrier(RETRY_LIMIT);
    loop {
        let failure = match attempt(scope, id, occasion).await {
            Err(error) if matches!(error.effect(), Effect::Conflict | Effect::InDoubt) => error,
            outcome => return (key, outcome),
        };
        if let Err(error) = retrier.after(failure).await {
            return (key, Err(error));
        }
    }
}

async fn attempt(scope: Scope<'_>, id: &ObjectId, occasion: Occasion) -> Result<Outcome> {
    let Scope { set, policy, provider, cluster, cx } = scope;
    // The inventory also lists what the cluster refused for its namespace, or the lack of one.
    let kind = cluster.kind_at_any_version(cx, &id.group, &id.kind).await?;
    if kind.is_some_and(|kind| kind.is_namespaced == id.namespace.is_empty()) {
        return Ok(Outcome::Done);
    }
    let manifest = Manifest::of_id(id.clone());
    let Some((target, live)) = Target::find(&manifest, provider, cx).await? else {
        return Ok(Outcome::Done);
    };
    if set.holder(&live) != Holder::ThisStack {
        return Ok(Outcome::Done);
    }
    if policy.keeps(id) || policy::is_marked_to_keep(&live) {
        return release(&target, &live).await.map(|()| Outcome::Done);
    }
    if let Some(reason) = reason_to_spare(scope, &manifest, &live, occasion).await? {
        return release(&target, &live).await.map(|()| Outcome::Spared(reason));
    }
    if let Some(data) = kinds::data_in(id, &live)
        && occasion == Occasion::Prune
        && !policy.allows_data_loss()
        && remote::facts(&live).deletion.is_none()
    {
        return Err(Error::new(format!("That would delete {data}"))
            .hint("List it in `keep`, or set `allow_data_loss = true`."));
    }
    delete(&target, &live).await.map(|()| Outcome::Done)
}

async fn reason_to_spare(
    scope: Scope<'_>,
    manifest: &Manifest,
    live: &Value,
    occasion: Occasion,
) -> Result<Option<String>> {
    let id = &manifest.id;
    if remote::facts(live).deletion.is_some() {
        return Ok(None);
    }
    let declared = annotation::last_applied(live, manifest).map(|it| it.value).unwrap_or_default();
    if let Some(tool) = membership::tool_of(live, &declared)
        && scope.policy.adoption(id) != Mention::ById
    {
        return Ok(Some(format!("{tool} has marked it as its own")));
    }
    let occupant = occupants::lasting(scope, id, live, occasion).await?;
    Ok(occupant.map(|occupant| format!("deleting it would also delete {occupant}")))
}

async fn release(target: &Target<'_>, live: &Value) -> Result<()> {
    target
        .patch("application/merge-patch+json", &membership::release(live), Run::Real)
        .await
        .map(drop)
}

/// Deletes `live`, unless it has changed, and waits until it is gone.
pub async fn delete(target: &Target<'_>, live: &Value) -> Result<()> {
    let to_delete = remote::facts(live);
    if to_delete.deletion.is_none() && target.delete(live).await? == Removal::Done {
        return Ok(());
    }
    let mut waiter = target.cx.waiter(Duration::MAX).paced(POLLS);
    loop {
        let found = Target::find(target.manifest, target.provider, target.cx).await;
        let Some((_, now)) = found.map_err(|error| waiter.with_last_status(error))? else {
            return Ok(());
        };
        let facts = remote::facts(&now);
        if facts.id != to_delete.id {
            return Ok(());
        }
        waiter
            .again(format!("{}: {}", target.manifest, facts.deletion.unwrap_or_default()))
            .await?;
    }
}
