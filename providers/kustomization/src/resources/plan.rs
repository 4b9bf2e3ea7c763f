//! Checking a change against the cluster before it is made.

use std::collections::BTreeMap;

use interlock::{Cx, Error, Maybe, Plan, Result, ResultExt, Warning};
use interlock_kube::{NoReply, Status};

use super::immutable::{self, Verdict};
use super::manifest::Manifest;
use super::target::{Options, Run, Target, has_status};
use super::{Object, create, update};
use crate::Kustomize;
use crate::settings::Access;

pub async fn refine(plan: &mut Plan<Object>, provider: &Kustomize, cx: &Cx) -> Result<()> {
    let prior = plan.prior()?;
    if prior.as_ref().is_none_or(Object::has_drifted) {
        plan.set(Object::ATTR.drift, BTreeMap::new());
    }
    if !plan.has_changes() {
        return Ok(());
    }
    let (manifest, holder) =
        match (plan.get(Object::ATTR.sensitive_manifest), plan.get(Object::ATTR.manifest)) {
            (Maybe::Known(text), _) => {
                (Manifest::parse(&text, true, cx)?, Object::ATTR.sensitive_manifest)
            }
            (_, Maybe::Known(text)) => (Manifest::parse(&text, false, cx)?, Object::ATTR.manifest),
            _ => return Ok(()),
        };
    let old = prior.as_ref().and_then(|prior| prior.declared(cx).ok());
    let replaces = if old.is_some_and(|old| !old.is_same_object(&manifest)) {
        true
    } else {
        let checked = check(plan, prior.as_ref(), &manifest, provider, cx).await;
        checked
            .or_else(|error| excuse(error, &manifest, cx))
            .context(format!("Cannot plan {manifest}"))
            .at(holder.path())?
    };
    if replaces {
        plan.replace(holder);
        plan.replace(Object::ATTR.drift);
        // An apply refreshes nothing, and plans an object again only if it was to be updated.
        if provider.refreshed.with(|ids| ids.is_empty()) {
            cx.warn(Warning::new(format!("{manifest} must be replaced")).hint(
                "If this is an apply, its manifest was not known when the plan was made, and the CLI now \
                 refuses the change. The object is untouched: plan again.",
            ));
        }
    }
    Ok(())
}

/// Whether the object must be replaced.
async fn check(
    plan: &Plan<Object>,
    prior: Option<&Object>,
    manifest: &Manifest,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<bool> {
    let flags = [
        Object::ATTR.server_side_apply,
        Object::ATTR.force_conflicts,
        Object::ATTR.adopt,
        Object::ATTR.allow_data_loss,
    ]
    .map(|a| plan.get(a));
    let ignored = plan.get(Object::ATTR.ignore_fields);
    if matches!(provider.access, Access::Unknown | Access::Blank)
        || ignored.is_unknown()
        || flags.iter().any(Maybe::is_unknown)
    {
        return Ok(false);
    }
    let [server_side, force, adopts, allows_data_loss] =
        flags.map(|flag| flag == Maybe::Known(true));
    let options = Options { server_side, force, ignored: ignored.known().unwrap_or_default() };
    if prior.is_some_and(|prior| !update::writes(prior, manifest, server_side)) {
        return Ok(false);
    }
    let Some(target) = Target::exact(manifest, provider, cx).await? else { return Ok(false) };
    let Some(prior) = prior else {
        let is_in_state = provider.refreshed.with(|ids| ids.contains(&manifest.to_string()));
        if exists(&target, &options).await? && !adopts && !is_in_state {
            cx.warn(
                create::already_exists(manifest)
                    .hint("Unless this run deletes it first, the apply will fail."),
            );
        }
        return Ok(false);
    };
    let Some(live) = target.get().await? else { return Ok(false) };
    let Err(error) = update::change(&target, &live, prior, options, Run::Dry).await else {
        return Ok(false);
    };
    match Status::of(&error).map(|status| immutable::judge(status, &manifest.id)) {
        Some(Verdict::Replace) => Ok(true),
        Some(Verdict::LosesData) if allows_data_loss => Ok(true),
        Some(Verdict::LosesData) => Err(error.hint(format!(
            "Only replacing the {} can make this change, and that deletes what it holds. Set \
             `allow_data_loss = true` if that is meant.",
            manifest.id.kind
        ))),
        _ => Err(error),
    }
}

/// Tries the create, and tells whether the name is taken.
async fn exists(target: &Target<'_>, options: &Options) -> Result<bool> {
    if options.server_side && target.get().await?.is_some() {
        return Ok(true);
    }
    match target.create(options, Run::Dry, &mut false).await {
        Ok(_) => Ok(false),
        Err(error) if has_status(&error, |status| status.reason == "AlreadyExists") => Ok(true),
        // A Service that is being replaced still holds its own address and ports.
        Err(error) if has_status(&error, |status| status.message.contains("already allocated")) => {
            target.get().await?.map(|_| true).ok_or(error)
        }
        Err(error) => Err(error),
    }
}

/// Lets through what the same run may yet cure: a missing namespace, CRD, webhook or cluster.
fn excuse(error: Error, manifest: &Manifest, cx: &Cx) -> Result<bool> {
    if has_status(&error, create::passes) {
        return Ok(false);
    }
    let cannot_check = |status: &Status| {
        status.is_webhook_down() || status.message.contains("does not support dry run")
    };
    if error.find::<NoReply>().is_some() || has_status(&error, cannot_check) {
        cx.warn(error.context(format!("The plan could not check {manifest}")));
        return Ok(false);
    }
    Err(error)
}
