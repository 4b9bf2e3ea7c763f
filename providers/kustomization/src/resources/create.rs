//! Making an object, once what it needs is there.

use std::time::{Duration, Instant};

use interlock::wait::Backoff;
use interlock::{Cx, Effect, Error, Result, Stamp};
use interlock_kube::Status;

use super::manifest::{Manifest, text_at};
use super::remote::{Found, InCluster};
use super::target::{Run, Target, has_status, unserved};
use super::{Object, ready};
use crate::Kustomize;

pub const POLLS: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));

/// Refusals that end when a controller or another resource of the run has done its work.
const TRANSIENT_MESSAGES: [&str; 4] = [
    "because it is being terminated",
    "error looking up service account",
    "custom resource definition is terminating",
    "status unknown for quota",
];

enum Attempt<'a> {
    Made(Box<Found<'a>>),
    NotYet(String),
}

pub async fn create(
    mut object: Object,
    manifest: &Manifest,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<Object> {
    object.drift.fill(std::collections::BTreeMap::new());
    let wanted = object.clone();
    let remote = InCluster { wanted: &wanted, manifest, prior: None, provider, cx };
    let Found { target, live } = cx.create_once(&remote).await?.live;
    object.id.fill(text_at(&live, "/metadata/uid"));
    if cx.has_checkpoint() {
        cx.checkpoint(&object);
    }
    ready::wait(&object.goal(), &target, live).await?;
    Ok(object)
}

/// Creates the object, and retries errors that the run may yet fix. A name in use is a conflict.
pub async fn write<'a>(remote: &InCluster<'a>, stamp: &Stamp) -> Result<Found<'a>> {
    let mut waiter = remote.cx.waiter(Duration::MAX).paced(POLLS);
    let started = Instant::now();
    let upcoming = &remote.provider.upcoming;
    loop {
        match attempt(remote, stamp).await {
            Ok(Attempt::Made(found)) => return Ok(*found),
            Ok(Attempt::NotYet(why)) => waiter.again(why).await?,
            Err(error) if error.effect() != Effect::Refused => return Err(error),
            Err(error) if upcoming.is_worth_retrying(remote.manifest, &error, started) => {
                waiter.again(error.summary()).await?;
            }
            Err(error) => return Err(waiter.with_last_status(error)),
        }
    }
}

pub fn is_transient(status: &Status) -> bool {
    status.code == 404 || TRANSIENT_MESSAGES.iter().any(|words| status.message.contains(words))
}

async fn attempt<'a>(remote: &InCluster<'a>, stamp: &Stamp) -> Result<Attempt<'a>> {
    let InCluster { wanted, manifest, provider, cx, .. } = *remote;
    let Some(mut target) = Target::exact(manifest, provider, cx).await? else {
        return Ok(Attempt::NotYet(format!("{}; is its CRD applied?", unserved(manifest))));
    };
    if let Some(account) = missing_account(&target).await? {
        return Ok(Attempt::NotYet(format!("Its ServiceAccount {account} does not exist")));
    }
    target.stamp = Some(stamp.clone());
    match post(wanted, &target).await {
        Ok(live) => Ok(Attempt::Made(Box::new(Found { target, live }))),
        Err(error)
            if has_status(&error, |status| is_transient(status) || status.is_webhook_down()) =>
        {
            Ok(Attempt::NotYet(error.summary().into()))
        }
        Err(error) => Err(error),
    }
}

async fn post(object: &Object, target: &Target<'_>) -> Result<serde_json::Value> {
    let options = object.options();
    let in_use = || Error::new("Its name is in use").with_effect(Effect::Conflict);
    // Server-side apply would silently take over an existing object.
    if options.server_side && target.get().await?.is_some() {
        return Err(in_use());
    }
    match target.create(&options, Run::Real).await {
        // A Service that exists is refused first for the ports that it holds itself.
        Err(error) if has_status(&error, |status| status.code == 422) => {
            Err(if target.get().await?.is_some() { in_use() } else { error })
        }
        created => created,
    }
}

/// A controller deletes a token Secret whose account is not there.
pub async fn missing_account<'a>(target: &Target<'a>) -> Result<Option<&'a str>> {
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
