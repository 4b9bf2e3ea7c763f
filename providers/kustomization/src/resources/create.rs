//! Making an object, once what it needs is there.

use std::time::{Duration, Instant};

use interlock::{Backoff, Computed, Cx, Error, Result, Warning};
use interlock_kube::Status;
use serde_json::Value;

use super::change::Change;
use super::manifest::{Manifest, text_at};
use super::target::{Run, Target, has_status, unserved};
use super::{Object, annotation, ready};
use crate::Kustomize;

pub const POLLS: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));

/// Refusals that end when a controller or another resource of the run has done its work.
const PASSING: [&str; 4] = [
    "because it is being terminated",
    "error looking up service account",
    "custom resource definition is terminating",
    "status unknown for quota",
];

enum Attempt<'a> {
    Made(Target<'a>, Value),
    NotYet(String),
}

pub async fn create(
    mut object: Object,
    manifest: &Manifest,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<Object> {
    let (mut waiter, mut doubt) = (cx.waiter(Duration::MAX).paced(POLLS), false);
    let started = Instant::now();
    let made = async {
        loop {
            match attempt(&object, manifest, provider, cx, &mut doubt).await {
                Ok(Attempt::Made(target, live)) => return Ok((target, live)),
                Ok(Attempt::NotYet(why)) => waiter.again(why).await?,
                Err(error) if provider.upcoming.is_worth_retrying(manifest, &error, started) => {
                    waiter.again(error.summary()).await?;
                }
                Err(error) => return Err(waiter.with_last_status(error)),
            }
        }
    };
    let made: Result<_> = made.await;
    object.drift.fill(std::collections::BTreeMap::new());
    let (target, live) = made.inspect_err(|_| {
        // A later refusal, such as a 401, says nothing about the attempt that got no answer. With
        // no id, the next refresh keeps the object only if it proves to be this manifest's.
        if doubt {
            cx.checkpoint(&Object { id: Computed::Null, ..object.clone() });
        }
    })?;
    object.id.fill(text_at(&live, "/metadata/uid"));
    cx.checkpoint(&object);
    ready::wait(&object, &target, live).await?;
    Ok(object)
}

pub fn passes(status: &Status) -> bool {
    status.code == 404 || PASSING.iter().any(|words| status.message.contains(words))
}

/// Whether `live` is the result of applying `manifest`.
pub fn is_from(live: &Value, manifest: &Manifest) -> bool {
    match annotation::last_applied(live, manifest) {
        Some(applied) => manifest.means(&applied.text),
        // Server-side apply leaves out an annotation that is too large.
        None => super::ownership::was_applied_by_us(live),
    }
}

pub fn already_exists(manifest: &Manifest) -> Error {
    Error::new(format!("{manifest} already exists"))
        .hint(format!("Import it with the id \"{manifest}\", or set `adopt = true`."))
}

async fn attempt<'a>(
    object: &Object,
    manifest: &'a Manifest,
    provider: &'a Kustomize,
    cx: &'a Cx,
    doubt: &mut bool,
) -> Result<Attempt<'a>> {
    let Some(target) = Target::exact(manifest, provider, cx).await? else {
        return Ok(Attempt::NotYet(format!("{}; is its CRD applied?", unserved(manifest))));
    };
    if let Some(account) = missing_account(&target).await? {
        return Ok(Attempt::NotYet(format!("Its ServiceAccount {account} does not exist")));
    }
    match write(object, &target, doubt).await {
        Ok(Some(live)) => Ok(Attempt::Made(target, live)),
        Ok(None) => Ok(Attempt::NotYet("An object of that name is being deleted".into())),
        Err(error) if has_status(&error, |status| passes(status) || status.is_webhook_down()) => {
            Ok(Attempt::NotYet(error.summary().into()))
        }
        Err(error) => Err(error),
    }
}

async fn write(object: &Object, target: &Target<'_>, doubt: &mut bool) -> Result<Option<Value>> {
    let (options, manifest) = (object.options(), target.manifest);
    // Server-side apply would take an existing object without a word.
    let mut live = if options.server_side { target.get().await? } else { None };
    if live.is_none() {
        let error = match target.create(&options, Run::Real, doubt).await {
            Ok(made) => return Ok(Some(made)),
            Err(error) => error,
        };
        // A Service that exists is refused first for the ports that it holds itself.
        if !has_status(&error, |status| matches!(status.code, 409 | 422)) {
            return Err(error);
        }
        live = target.get().await?;
        if live.is_none() && has_status(&error, |status| status.reason != "AlreadyExists") {
            return Err(error);
        }
    }
    let Some(live) = live.filter(|live| live["metadata"]["deletionTimestamp"].is_null()) else {
        return Ok(None);
    };
    if std::mem::take(doubt) && is_from(&live, manifest) {
        return Ok(Some(live));
    }
    if object.adopt != Some(true) {
        return Err(already_exists(manifest));
    }
    let applied = annotation::last_applied(&live, manifest);
    let adopted = Change::new(target, &live, applied.as_ref(), &options).send(Run::Real).await?;
    target.cx.warn(Warning::new(format!("Adopted {manifest}, which existed already")));
    Ok(Some(adopted))
}

/// A controller deletes a token Secret whose account is not there.
async fn missing_account<'a>(target: &Target<'a>) -> Result<Option<&'a str>> {
    let manifest = target.manifest;
    let account =
        text_at(&manifest.value, "/metadata/annotations/kubernetes.io~1service-account.name");
    let is_token =
        manifest.is_secret() && manifest.value["type"] == "kubernetes.io/service-account-token";
    if !is_token || account.is_empty() {
        return Ok(None);
    }
    let route = ["api", "v1", "namespaces", &manifest.id.namespace, "serviceaccounts", account];
    match target.cluster.get(&route).send(target.cx).await {
        Err(error) if has_status(&error, |status| status.is_missing(account)) => Ok(Some(account)),
        reply => reply.map(|_| None),
    }
}
