//! Changing an object in place.

use std::time::{Duration, Instant};

use interlock::{Cx, Effect, Error, Result, Stamp};
use interlock_kube::Status;
use serde_json::Value;

use super::change::Change;
use super::create::POLLS;
use super::manifest::Manifest;
use super::read::IMPORTED;
use super::remote::{Found, InCluster};
use super::target::{Options, Run, Target, has_status, is_unserved, unserved};
use super::{Object, annotation, ready};
use crate::Kustomize;

/// Whether going from `prior` to `manifest` touches the cluster. Other settings live in state only.
pub fn writes(prior: &Object, manifest: &Manifest, server_side: bool) -> bool {
    let old = prior.sensitive_manifest.as_deref().or(prior.manifest.as_deref());
    !manifest.means(old.unwrap_or_default())
        || prior.has_drifted()
        || (server_side && !prior.options().server_side)
}

/// What was applied to `live` last, which `prior` describes.
pub fn last_applied(target: &Target<'_>, live: &Value, prior: &Object) -> Option<Manifest> {
    let cx = target.cx;
    if let Some(applied) = annotation::last_applied(live, target.manifest) {
        return Some(applied);
    }
    let in_state = prior.declared(cx).ok()?;
    // An import made that manifest from the live object, so it was never applied.
    if cx.private(IMPORTED) == Some(true) { None } else { Some(in_state) }
}

/// To repair drift is to take fields back from whoever changed them.
pub fn options_after(prior: &Object, options: Options) -> Options {
    Options { force: options.force || prior.has_drifted(), ..options }
}

pub async fn update(
    object: Object,
    prior: &Object,
    manifest: &Manifest,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<Object> {
    if !writes(prior, manifest, object.options().server_side) {
        return Ok(object);
    }
    if prior.declared(cx).is_ok_and(|old| !old.is_same_object(manifest)) {
        return Err(
            Error::new("The manifest now names another object").hint("Plan again to replace it.")
        );
    }
    let remote = InCluster { wanted: &object, manifest, prior: Some(prior), provider, cx };
    let Found { target, live } = cx.update_held(&remote).await?;
    cx.remove_private(IMPORTED)?;
    cx.checkpoint(&object);
    ready::wait(&object.goal(), &target, live).await?;
    Ok(object)
}

/// Brings `found` to the manifest, and retries errors that the run may yet fix.
pub async fn write<'a>(
    remote: &InCluster<'a>,
    found: Found<'a>,
    stamp: &Stamp,
) -> Result<Found<'a>> {
    let InCluster { wanted, manifest, prior, provider, cx } = *remote;
    let mut waiter = cx.waiter(Duration::MAX).paced(POLLS);
    let started = Instant::now();
    let options = prior.map_or(wanted.options(), |prior| options_after(prior, wanted.options()));
    let mut fresh = if found.target.is_at_declared_version() { Some(found.live) } else { None };
    loop {
        let Some(mut target) = Target::exact(manifest, provider, cx).await? else {
            // A version may yet be added, but the objects of a deleted CRD do not come back.
            if Target::find(manifest, provider, cx).await?.is_none() {
                return Err(deleted());
            }
            waiter.again(format!("{}; is its CRD applied?", unserved(manifest))).await?;
            continue;
        };
        target.stamp = Some(stamp.clone());
        let changed = async {
            let live = match fresh.take() {
                Some(live) => live,
                None => target.get().await?.ok_or_else(deleted)?,
            };
            let original = match prior {
                Some(prior) => last_applied(&target, &live, prior),
                None => annotation::last_applied(&live, manifest),
            };
            Change::new(&target, &live, original.as_ref(), &options).send(Run::Real).await
        };
        match changed.await {
            Ok(live) => return Ok(Found { target, live }),
            Err(error) if is_write_conflict(&error, manifest) => return Err(error),
            Err(error)
                if is_unserved(&error)
                    || has_status(&error, Status::is_webhook_down)
                    || provider.upcoming.is_worth_retrying(manifest, &error, started) =>
            {
                waiter.again(error.summary()).await?
            }
            // A conflict between field managers is permanent, so it must not be retried.
            Err(error) if error.effect() == Effect::Conflict => {
                return Err(error.with_effect(Effect::Refused));
            }
            Err(error) => return Err(error),
        }
    }
}

fn deleted() -> Error {
    Error::new("It was deleted after the plan, or its CRD was").hint("Plan again to create it.")
}

/// Whether a concurrent write caused `error`, so that a retry can succeed. It cannot if the
/// manifest pins a `resourceVersion`.
pub fn is_write_conflict(error: &Error, manifest: &Manifest) -> bool {
    has_status(error, |status| status.code == 409 && status.causes.is_empty())
        && manifest.value["metadata"]["resourceVersion"].is_null()
}
