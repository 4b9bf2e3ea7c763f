//! Changing an object in place.

use std::time::Duration;

use interlock::{Cx, Error, Result};
use serde_json::Value;

use super::create::POLLS;
use super::manifest::Manifest;
use super::read::IMPORTED;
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

/// Patches `live`, which `prior` describes.
pub async fn change(
    target: &Target<'_>,
    live: &Value,
    prior: &Object,
    mut options: Options,
    run: Run,
) -> Result<Value> {
    let cx = target.cx;
    let in_state = || prior.declared(cx).ok().filter(|_| cx.private(IMPORTED) != Some(true));
    let original = annotation::last_applied(live, target.manifest).or_else(in_state);
    // To repair drift is to take fields back from whoever changed them.
    options.force |= prior.has_drifted();
    target.change(live, original.as_ref().map(|original| &original.value), &options, run).await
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
    let mut waiter = cx.waiter(Duration::MAX).paced(POLLS);
    loop {
        let Some(target) = Target::exact(manifest, provider, cx).await? else {
            waiter.again(format!("{}; is its CRD applied?", unserved(manifest))).await?;
            continue;
        };
        let changed = async {
            let Some(live) = target.get().await? else {
                return Err(
                    Error::new("It was deleted after the plan").hint("Plan again to create it.")
                );
            };
            change(&target, &live, prior, object.options(), Run::Real).await
        };
        match changed.await {
            Ok(live) => {
                if cx.private(IMPORTED) == Some(true) {
                    cx.set_private(IMPORTED, &false)?;
                }
                cx.checkpoint(&object);
                return ready::wait(&object, &target, live).await.map(|()| object);
            }
            Err(error) if is_unserved(&error) || lost_a_race(&error, manifest) => {
                waiter.again(error.summary()).await?
            }
            Err(error) => return Err(error),
        }
    }
}

/// A manifest that pins a `resourceVersion` would lose every time.
fn lost_a_race(error: &Error, manifest: &Manifest) -> bool {
    has_status(error, |status| status.code == 409 && status.causes.is_empty())
        && manifest.value["metadata"]["resourceVersion"].is_null()
}
