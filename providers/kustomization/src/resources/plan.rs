//! Checking a change against the cluster before it is made.

use std::collections::BTreeMap;

use interlock::{Cx, Error, Maybe, Plan, Result, ResultExt, Warning};
use interlock_kube::{NoReply, Status};
use serde_json::Value;

use super::change::Change;
use super::manifest::{Manifest, Sensitivity};
use super::read::IMPORTED;
use super::remote::{Found, InCluster};
use super::replacement::{self, Reason};
use super::target::{Options, Run, Target, has_status};
use super::{Object, create, kinds, redaction, rights, update};
use crate::Kustomize;

pub async fn refine(plan: &mut Plan<Object>, provider: &Kustomize, cx: &Cx) -> Result<()> {
    provider.upcoming.touch();
    let prior = plan.prior()?;
    if prior.as_ref().is_none_or(Object::has_drifted) {
        plan.set(Object::ATTR.drift, BTreeMap::new());
    }
    if !plan.has_changes() {
        return Ok(());
    }
    let (manifest, holder) =
        match (plan.get(Object::ATTR.sensitive_manifest), plan.get(Object::ATTR.manifest)) {
            (Maybe::Known(text), _) => (
                Manifest::parse(&text, Sensitivity::Sensitive, cx)?,
                Object::ATTR.sensitive_manifest,
            ),
            (_, Maybe::Known(text)) => {
                (Manifest::parse(&text, Sensitivity::Plain, cx)?, Object::ATTR.manifest)
            }
            _ => return Ok(()),
        };
    let review = Review { plan, manifest: &manifest, provider, cx };
    let verdict = review.check(prior.as_ref()).await;
    let verdict = verdict.context(format!("Cannot plan {manifest}")).at(holder.path())?;
    let Some(reason) = verdict else { return Ok(()) };

    plan.replace(holder.clone());
    plan.replace(Object::ATTR.drift);
    let mut warning = Warning::new(format!("{manifest} must be replaced")).hint(reason.fields);
    // An apply refreshes nothing, and plans an object again only if it was to be updated.
    if !provider.has_refreshed.with(|has| *has) {
        warning = warning.hint(
            "If this is an apply, its manifest was not known when the plan was made, and the CLI \
             now refuses the change. The object is untouched: plan again.",
        );
    }
    cx.warn(warning.at(holder.path()));
    Ok(())
}

/// The plan of one object, whose manifest is known.
struct Review<'a> {
    plan: &'a Plan<Object>,
    manifest: &'a Manifest,
    provider: &'a Kustomize,
    cx: &'a Cx,
}

impl Review<'_> {
    /// Why the object must be replaced, if it must and may be.
    async fn check(&self, prior: Option<&Object>) -> Result<Option<Reason>> {
        redaction::refuse_placeholders(self.manifest)?;
        let old = prior.and_then(|prior| prior.declared(self.cx).ok());
        self.provider.upcoming.record(old.as_ref(), self.manifest);
        if let Some(old) = old.filter(|old| !old.is_same_object(self.manifest)) {
            return self.check_rename(&old).await.map(Some);
        }
        if prior.is_none() && self.is_in_state() {
            self.permit_recreation(&self.manifest.value)?;
        }
        let Some(options) = self.options() else { return Ok(None) };
        let checked = match prior {
            Some(prior) => self.check_update(prior, options).await,
            None => self.check_create(&options).await.map(|()| None),
        };
        match checked {
            Err(error) => self.tolerate(error).await.map(|()| None),
            checked => checked,
        }
    }

    /// `None` if the cluster, or how to write to it, is not known yet.
    fn options(&self) -> Option<Options> {
        let server_side = self.plan.get(Object::ATTR.server_side_apply);
        let force = self.plan.get(Object::ATTR.force_conflicts);
        let ignored = self.plan.get(Object::ATTR.ignore_fields);
        if !self.has_cluster()
            || server_side.is_unknown()
            || force.is_unknown()
            || ignored.is_unknown()
        {
            return None;
        }
        Some(Options {
            server_side: server_side == Maybe::Known(true),
            force: force == Maybe::Known(true),
            ignored: ignored.known().unwrap_or_default(),
        })
    }

    fn has_cluster(&self) -> bool {
        !self.provider.access.is_pending()
    }

    fn allows_data_loss(&self) -> bool {
        self.plan.get(Object::ATTR.allow_data_loss) == Maybe::Known(true)
    }

    async fn check_rename(&self, old: &Manifest) -> Result<Reason> {
        let mut data = kinds::data_in(&old.id, &old.value);
        // A StatefulSet may have been told to delete its claims since it was applied.
        if data.is_none()
            && old.id.kind == "StatefulSet"
            && self.has_cluster()
            && let Some((_, live)) = Target::find(old, self.provider, self.cx).await?
        {
            data = kinds::data_in(&old.id, &live);
        }
        self.permit(Reason::renamed(old, self.manifest), old, data)
    }

    async fn check_update(&self, prior: &Object, options: Options) -> Result<Option<Reason>> {
        if !update::writes(prior, self.manifest, options.server_side) {
            return Ok(None);
        }
        let Some(target) = Target::exact(self.manifest, self.provider, self.cx).await? else {
            return Ok(None);
        };
        let Some(live) = target.get().await? else { return Ok(None) };
        let original = update::last_applied(&target, &live, prior);
        if original.is_none() && self.cx.private(IMPORTED) == Some(true) {
            self.cx.warn(
                Warning::new(format!("{} keeps its undeclared fields", self.manifest)).hint(
                    "It was imported with no record of what was applied to it, so the fields that \
                 the manifest lacks only leave the state. To delete one, apply a manifest that \
                 has it, then remove it.",
                ),
            );
        }
        let options = update::options_after(prior, options);
        let change = Change::new(&target, &live, original.as_ref(), &options);
        let Some(reason) = replacement::assess(&change, &options).await? else { return Ok(None) };
        self.permit(reason, self.manifest, kinds::data_in(&self.manifest.id, &live)).map(Some)
    }

    fn permit(&self, reason: Reason, old: &Manifest, data: Option<&str>) -> Result<Reason> {
        if self.allows_data_loss() { Ok(reason) } else { reason.if_harmless(old, data) }
    }

    fn is_in_state(&self) -> bool {
        self.cx.is_in_state(&super::remote::name(self.manifest))
    }

    /// The CLI plans a create for an object that exists when it is tainted, named in `-replace` or
    /// given a new address. `object` is its manifest or its live form.
    fn permit_recreation(&self, object: &Value) -> Result<()> {
        let manifest = self.manifest;
        let data = match kinds::data_in(&manifest.id, object) {
            Some(data) if !self.allows_data_loss() => data,
            _ => return Ok(()),
        };
        let error = Error::new(format!("This run would delete {manifest} and create it again"));
        Err(error.hint(format!(
            "Replacing the {} deletes {data}. To keep one that is in state, `untaint` it, or give \
             its new address in a `moved` block. To replace it, set `allow_data_loss = true`.",
            manifest.id.kind
        )))
    }

    async fn check_create(&self, options: &Options) -> Result<()> {
        let manifest = self.manifest;
        let Some(target) = Target::exact(manifest, self.provider, self.cx).await? else {
            return Ok(());
        };
        let Some(live) = dry_run_create(&target, options).await? else { return Ok(()) };
        if self.is_in_state() {
            let is_leaving = live["metadata"]["deletionTimestamp"].is_string();
            return if is_leaving { Ok(()) } else { self.permit_recreation(&live) };
        }
        let adopt = self.plan.get(Object::ATTR.adopt);
        if adopt.is_unknown() {
            return Ok(());
        }
        let wanted = &Object { adopt: adopt.known(), ..Object::default() };
        let Self { provider, cx, .. } = *self;
        let remote = InCluster { wanted, manifest, prior: None, provider, cx };
        cx.check_existing(&remote, &Found { target, live })
    }

    /// Lets through what the same run may yet fix, such as a missing namespace, CRD, webhook or
    /// cluster.
    async fn tolerate(&self, error: Error) -> Result<()> {
        if has_status(&error, create::is_transient) {
            return Ok(());
        }
        let cannot_check = |status: &Status| {
            status.is_webhook_down() || status.message.contains("does not support dry run")
        };
        if error.find::<NoReply>().is_some() || has_status(&error, cannot_check) {
            self.cx.warn(error.context(format!("The plan could not check {}", self.manifest)));
            return Ok(());
        }
        let Some(fix) =
            self.provider.upcoming.await_pending_fix(self.manifest, &error, self.cx).await?
        else {
            return Err(error);
        };
        let summary = format!("{} is valid only if the change to {fix} makes it so", self.manifest);
        self.cx.warn(error.context(summary));
        Ok(())
    }
}

/// Tries the create as a dry run. If the name is in use, returns the object that has it.
async fn dry_run_create(target: &Target<'_>, options: &Options) -> Result<Option<Value>> {
    if options.server_side
        && let Some(live) = target.get().await?
    {
        return Ok(Some(live));
    }
    let verbs: &[&str] = if options.server_side { &["create", "patch"] } else { &["create"] };
    match target.create(options, Run::Dry).await {
        Ok(_) => Ok(None),
        Err(error) if has_status(&error, |status| status.reason == "AlreadyExists") => {
            target.get().await
        }
        // A Service that is being replaced still holds its own address and ports.
        Err(error) if has_status(&error, |status| status.message.contains("already allocated")) => {
            target.get().await?.map(Some).ok_or(error)
        }
        Err(error) if rights::lacks_permission(target, verbs, &error).await => target.get().await,
        Err(error) => Err(error),
    }
}
