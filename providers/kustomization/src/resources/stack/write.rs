//! Bringing one object of a stack to its manifest.

use std::time::{Duration, Instant};

use interlock::{Effect, Error, Result};
use interlock_kube::Status;
use serde_json::Value;

use super::membership;
use super::prune;
use super::scope::Scope;
use crate::resources::change::Change;
use crate::resources::create::{self, POLLS};
use crate::resources::manifest::Manifest;
use crate::resources::target::{Run, has_status, unserved};
use crate::resources::{annotation, remote, replacement, update};

/// How long a wave waits for a kind, a namespace or the like that something else may be making.
const GRACE: Duration = Duration::from_secs(30);

/// What the plan said of an object that exists.
#[derive(Clone, Copy, PartialEq)]
pub enum WriteMode {
    Update,
    Replace,
}

enum Attempt {
    Written(Value),
    /// Something that it needs is missing, and may never come.
    Blocked(String),
    /// The object that has its name is being deleted.
    Vacating(String),
}

/// Writes the object, and retries transient errors. `started` is when its wave began.
pub async fn write(
    scope: Scope<'_>,
    manifest: &Manifest,
    mode: WriteMode,
    started: Instant,
) -> Result<Value> {
    let Scope { provider, cx, .. } = scope;
    // Server-side apply takes what exists, so nobody in this run may create it after our look.
    let _turn = cx.lock(&remote::name(manifest)).await?;
    let mut waiter = cx.waiter(Duration::MAX).paced(POLLS);
    let mut retrier = cx.retrier(GRACE);
    loop {
        let has_time = started.elapsed() < GRACE;
        match attempt(scope, manifest, mode).await {
            Ok(Attempt::Written(live)) => return Ok(live),
            Ok(Attempt::Vacating(why)) => waiter.again(why).await?,
            Ok(Attempt::Blocked(why)) if has_time => waiter.again(why).await?,
            Ok(Attempt::Blocked(why)) => return Err(Error::new(why)),
            Err(error)
                if error.effect() == Effect::InDoubt
                    || update::is_write_conflict(&error, manifest) =>
            {
                retrier.after(error).await?;
            }
            Err(error)
                if has_status(&error, Status::is_webhook_down)
                    || (has_time && has_status(&error, create::is_transient))
                    || provider.upcoming.is_worth_retrying(manifest, &error, started) =>
            {
                waiter.again(error.summary()).await?;
            }
            Err(error) => return Err(error),
        }
    }
}

async fn attempt(scope: Scope<'_>, manifest: &Manifest, mode: WriteMode) -> Result<Attempt> {
    let Some(target) = scope.target(manifest).await? else {
        return Ok(Attempt::Blocked(format!("{}; is its CRD applied?", unserved(manifest))));
    };
    let options = scope.options(manifest);
    let Some(live) = target.get().await? else {
        if let Some(account) = create::missing_account(&target).await? {
            return Ok(Attempt::Blocked(format!("Its ServiceAccount {account} does not exist")));
        }
        return target.create(&options, Run::Real).await.map(Attempt::Written);
    };
    if let Some(status) = remote::facts(&live).deletion {
        return Ok(Attempt::Vacating(format!("An object of that name is being deleted. {status}")));
    }
    let holder = scope.set.holder(&live);
    if !holder.yields(&manifest.id, scope.policy) {
        return Err(membership::refusal(format!("It is held by {}.", holder.describe())));
    }
    let applied = annotation::last_applied(&live, manifest);
    let change = Change::new(&target, &live, applied.as_ref(), &options);
    // The earlier waves may have lifted the rule that forced the replacement.
    if mode == WriteMode::Replace && replacement::assess(&change, &options).await?.is_some() {
        prune::delete(&target, &live).await?;
        return target.create(&options, Run::Real).await.map(Attempt::Written);
    }
    change.send(Run::Real).await.map(Attempt::Written)
}
