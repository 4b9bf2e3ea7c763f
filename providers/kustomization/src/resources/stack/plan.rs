//! Planning a stack: what each object will be, and whether the cluster will have it.

use std::collections::BTreeSet;

use interlock::concurrency::concurrently;
use interlock::redaction::Redacted;
use interlock::wait::Interruption;
use interlock::{Config, Cx, Error, Plan, Remote, Result, Warning};
use interlock_kube::{NoReply, Status};
use serde_json::Value;

use super::input::{Build, Declared, Input};
use super::inventory::{self, Inventory};
use super::membership::{self, ApplySet, Holder, PART_OF};
use super::policy::Policy;
use super::scope::Scope;
use super::survey::{Record, Survey};
use super::{MOST_LISTED, NEEDS_UPDATE, PARALLELISM, Stack, Views, listed, view};
use crate::Kustomize;
use crate::resources::change::Change;
use crate::resources::manifest::Manifest;
use crate::resources::replacement::{self, Reason};
use crate::resources::target::{Options, Run, Target, has_status};
use crate::resources::{Upcoming, annotation, create, kinds, redaction, remote, rights};

/// Private state, between the two plans of a replacement: the ApplySet that is destroyed first.
pub const SUCCEEDS: &str = "succeeds";

pub fn set_in(values: &Config<Stack>) -> Option<ApplySet> {
    let namespace = values.get(Stack::ATTR.inventory_namespace).known()?;
    Some(ApplySet::new(&namespace, &values.get(Stack::ATTR.name).known()?))
}

pub async fn refine(plan: &mut Plan<Stack>, provider: &Kustomize, cx: &Cx) -> Result<()> {
    let prior = plan.prior()?;
    let policy = plan.config().part::<Policy>().known();
    if let Some(prior) = &prior
        && plan.replaces()
    {
        cx.set_private(SUCCEEDS, &prior.set().id)?;
        return guard_recreation(&prior.set(), &prior.policy, policy.as_ref(), provider, cx).await;
    }
    let set = set_in(&plan.values());
    // The CLI plans a create for a stack that is tainted or is named in `-replace`.
    if let Some(set) = &set
        && prior.is_none()
        && cx.is_in_state(&set.name())
    {
        let keeping = policy.as_ref();
        guard_recreation(set, keeping.unwrap_or(&Policy::default()), keeping, provider, cx).await?;
    }
    let Some(input) = plan.config().part::<Input>().known() else { return Ok(()) };
    let build = input.build(provider, cx).await?;
    let shown = prior.as_ref().map(Stack::views).unwrap_or_default();

    let mut reviewed = None;
    if let Some(set) = &set
        && let Some(policy) = &policy
        && !provider.access.is_pending()
    {
        let scope = Scope::new(set, policy, provider, cx)?;
        let review = Review { scope, build: &build, shown: &shown };
        reviewed = match review.run(prior.is_none()).await {
            Err(error) if prior.is_none() && error.find::<NoReply>().is_some() => {
                cx.warn(error.context(format!("The plan could not check {}", set.name())));
                None
            }
            reviewed => Some(reviewed?),
        };
    }

    plan_objects(plan, &build, &shown, reviewed.as_ref());
    plan.set_null(Stack::ATTR.planned_build);
    let is_read_only = provider.warned_of_read_only.with(|warned| *warned);
    if let Some(reviewed) = &reviewed {
        // Read-only credentials allow no dry run, so `replaced` then stays unknown.
        let is_unchecked = is_read_only && !reviewed.stale.is_empty();
        if !is_unchecked {
            if reviewed.replaced.is_empty() {
                plan.set_null(Stack::ATTR.replaced);
            } else {
                plan.set(Stack::ATTR.replaced, reviewed.replaced.clone());
            }
        }
    }
    if let Some(set) = set {
        plan.set(Stack::ATTR.id, set.id);
    }
    // Once the apply knows the cluster, it may find nothing to change.
    if reviewed.is_none() && prior.is_some() {
        plan.set_unknown(Stack::ATTR.planned_build);
        return Ok(());
    }
    let must_write = reviewed.is_some_and(|reviewed| !reviewed.stale.is_empty());
    if must_write || plan.has_changes() || cx.private(NEEDS_UPDATE) == Some(true) {
        plan.set(Stack::ATTR.planned_build, build.checksum);
    }
    Ok(())
}

/// State holds no value of a Secret, so only the cluster can tell which of its keys change.
fn plan_objects(
    plan: &mut Plan<Stack>,
    build: &Build,
    shown: &Views,
    reviewed: Option<&ReviewResult>,
) {
    let mut views = Views::new();
    let mut unknown = Vec::new();
    for (id, declared) in &build.objects {
        let mut prior = None;
        if let Some(shown) = shown.get(id)
            && kinds::is_secret(&declared.id)
        {
            match reviewed {
                Some(reviewed) => {
                    prior = Some(Redacted { shown, full: reviewed.applied(id, declared) })
                }
                None => unknown.push(id),
            }
        }
        views.insert(id.clone(), view::of(&declared.id, &declared.text, prior));
    }
    plan.set(Stack::ATTR.objects, views);
    for id in unknown {
        plan.set_unknown(Stack::ATTR.objects.key(id));
    }
}

/// Fails if destroying the stack `set` under its `stored` policy would delete data, unless the
/// `wanted` policy allows data loss.
async fn guard_recreation(
    set: &ApplySet,
    stored: &Policy,
    wanted: Option<&Policy>,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<()> {
    if wanted.is_some_and(Policy::allows_data_loss) {
        return Ok(());
    }
    let scope = Scope::new(set, stored, provider, cx)?;
    let found = Inventory::new(scope).find(cx).await?;
    let survey = Survey::take(scope, inventory::contents(found.as_ref(), &Views::new())?).await?;
    let mut losses = Vec::new();
    for (id, member) in &survey.members {
        if let Some(data) = member.data
            && !member.is_marked_to_keep
        {
            losses.push(format!("{id}, with {data}"));
        }
    }
    if losses.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("This run would destroy {} and create it again", set.name()))
        .hint(format!("That deletes:\n{}", listed(losses.iter())))
        .hint(
            "Keep its name and `inventory_namespace`, `untaint` it, or set `allow_data_loss = \
             true`.",
        ))
}

struct ReviewResult {
    survey: Survey,
    /// The objects that must be written.
    stale: BTreeSet<String>,
    replaced: BTreeSet<String>,
}

impl ReviewResult {
    /// The manifest that the object `id` has in the cluster; empty if that is not known.
    fn applied<'a>(&'a self, id: &str, declared: &'a Declared) -> &'a str {
        match self.survey.members.get(id).map(|member| &member.record) {
            Some(Record::Applied(text)) => text,
            _ if self.stale.contains(id) => "",
            _ => &declared.text,
        }
    }
}

/// What trying one object's write has shown.
enum Verdict {
    Fine,
    Adopted,
    Held(Holder),
    Replaced(Reason),
    /// The plan must fail.
    Forbidden(Error),
}

struct Review<'a> {
    scope: Scope<'a>,
    build: &'a Build,
    shown: &'a Views,
}

impl Review<'_> {
    async fn run(&self, is_new: bool) -> Result<ReviewResult> {
        let Self { scope, build, shown } = *self;
        let survey = match scope.provider.surveys.take(scope.set) {
            Some(survey) => survey,
            None => self.survey(is_new).await?,
        };
        self.guard_pruning(&survey)?;
        let mut stale = Vec::new();
        for (id, declared) in &build.objects {
            if !survey.is_current(scope, id, declared, shown) {
                stale.push((id, declared));
            }
        }
        let ids = stale.iter().map(|(id, _)| (*id).clone()).collect();
        let is_destroyed_first = is_new && scope.cx.is_in_state(&scope.set.name());
        let replaced =
            if is_destroyed_first { BTreeSet::new() } else { self.try_all(stale, &survey).await? };
        Ok(ReviewResult { survey, stale: ids, replaced })
    }

    async fn survey(&self, is_new: bool) -> Result<Survey> {
        let inventory = Inventory::new(self.scope);
        let cx = self.scope.cx;
        let found = inventory.find(cx).await?;
        if let Some(found) = &found
            && is_new
        {
            cx.check_existing(&inventory, found)?;
        }
        Survey::take(self.scope, inventory::contents(found.as_ref(), self.shown)?).await
    }

    fn guard_pruning(&self, survey: &Survey) -> Result<()> {
        let Scope { policy, cx, .. } = self.scope;
        let mut losses = Vec::new();
        let mut kept = Vec::new();
        let mut unshown = Vec::new();
        for (id, member) in
            survey.members.iter().filter(|(id, _)| !self.build.objects.contains_key(*id))
        {
            if member.is_marked_to_keep || policy.keeps(&member.id) {
                kept.push(id);
            } else if let Some(data) = member.data
                && !policy.allows_data_loss()
            {
                losses.push(format!("{id}, with {data}"));
            } else if !self.shown.contains_key(id) {
                unshown.push(id);
            }
        }
        let name = self.scope.set.name();
        if !kept.is_empty() {
            let summary = format!("Objects leave {name} and stay in the cluster");
            cx.warn(Warning::new(summary).hint(listed(kept.iter())));
        }
        if !unshown.is_empty() {
            let summary = format!("Objects that an earlier run gave {name} will be pruned");
            cx.warn(Warning::new(summary).hint(listed(unshown.iter())));
        }
        if losses.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("Pruning {name} would delete data"))
            .hint(format!("These have left the build:\n{}", listed(losses.iter())))
            .hint("Put them back, list them in `keep`, or set `allow_data_loss = true`."))
    }

    /// Tries every write as a dry run, and gives the objects that must be replaced.
    async fn try_all(
        &self,
        mut stale: Vec<(&String, &Declared)>,
        survey: &Survey,
    ) -> Result<BTreeSet<String>> {
        let Scope { provider, cx, .. } = self.scope;
        for (id, declared) in &stale {
            if Upcoming::is_rule(&declared.id) {
                let old = match survey.members.get(*id).map(|member| &member.record) {
                    Some(Record::Applied(text)) => Manifest::read(text).ok(),
                    _ => None,
                };
                provider.upcoming.record(old.as_ref(), &Manifest::read(&declared.text)?);
            }
        }
        let missing = self.missing_namespaces(&stale).await;
        stale.retain(|(_, declared)| !missing.contains(&declared.id.namespace));

        let attempt = |entry| self.try_one(entry);
        let mut verdicts = concurrently(PARALLELISM, stale, attempt).await;
        verdicts.sort_by_key(|((id, _), _)| *id);
        let mut replaced = BTreeSet::new();
        let mut held = Vec::new();
        let mut adopted = Vec::new();
        let mut warnings = Vec::new();
        for ((id, declared), verdict) in verdicts {
            match verdict {
                Ok(Verdict::Fine) => {}
                Ok(Verdict::Adopted) => adopted.push(id),
                Ok(Verdict::Held(holder)) => {
                    held.push(format!("{id}, held by {}", holder.describe()))
                }
                Ok(Verdict::Replaced(reason)) => {
                    cx.warn(Warning::new(format!("{id} must be replaced")).hint(reason.fields));
                    replaced.insert(id.clone());
                }
                Ok(Verdict::Forbidden(error)) => {
                    cx.error(error.context(format!("Cannot plan {declared}")))
                }
                Err(error) if error.find::<Interruption>().is_some() => return Err(error),
                Err(error) => {
                    warnings.push(error.context(format!("The apply of {declared} may fail")))
                }
            }
        }
        // These are only warnings: the run may yet fix the cause, and one bad object must not
        // block the others.
        for warning in warnings.into_iter().take(MOST_LISTED) {
            cx.warn(warning);
        }
        if !adopted.is_empty() {
            let summary =
                format!("{} will adopt objects that exist already", self.scope.set.name());
            cx.warn(Warning::new(summary).hint(listed(adopted.iter())));
        }
        if held.is_empty() { Ok(replaced) } else { Err(membership::refusal(listed(held.iter()))) }
    }

    /// The namespaces of `stale` that do not exist yet, where no dry run is possible.
    async fn missing_namespaces(&self, stale: &[(&String, &Declared)]) -> BTreeSet<String> {
        let Scope { cluster, cx, .. } = self.scope;
        let mut names: BTreeSet<_> = stale.iter().map(|(_, it)| it.id.namespace.clone()).collect();
        names.remove("");
        let look = |name: String| async move {
            let reply = cluster.get(&["api", "v1", "namespaces", &name]).send(cx).await;
            let is_missing =
                reply.is_err_and(|error| has_status(&error, |status| status.is_missing(&name)));
            if is_missing { Some(name) } else { None }
        };
        concurrently(PARALLELISM, Vec::from_iter(names), look).await.into_iter().flatten().collect()
    }

    async fn try_one<'b>(
        &self,
        entry: (&'b String, &'b Declared),
    ) -> ((&'b String, &'b Declared), Result<Verdict>) {
        let verdict = async {
            let manifest = self.scope.manifest(&entry.1.text)?;
            if let Err(error) = redaction::refuse_placeholders(&manifest) {
                return Ok(Verdict::Forbidden(error));
            }
            match self.try_write(&manifest).await {
                Err(error) if self.is_transient(&manifest, &error) => Ok(Verdict::Fine),
                verdict => verdict,
            }
        };
        (entry, verdict.await)
    }

    fn is_transient(&self, manifest: &Manifest, refusal: &Error) -> bool {
        Status::of(refusal).is_some_and(create::is_transient)
            || self.scope.provider.upcoming.pending_fix(manifest, refusal).is_some()
    }

    async fn try_write(&self, manifest: &Manifest) -> Result<Verdict> {
        let Scope { set, policy, cx, .. } = self.scope;
        let Some(target) = self.scope.target(manifest).await? else { return Ok(Verdict::Fine) };
        let options = self.scope.options(manifest);
        let Some(live) = target.get().await? else { return try_create(&target, &options).await };
        if self.is_leaving(&live) {
            return Ok(Verdict::Fine);
        }
        let holder = set.holder(&live);
        if !holder.yields(&manifest.id, policy) {
            return Ok(Verdict::Held(holder));
        }
        if holder != Holder::ThisStack
            && let Err(clash) = cx.plan_to_adopt(&remote::name(manifest))
        {
            return Ok(Verdict::Forbidden(clash));
        }
        let applied = annotation::last_applied(&live, manifest);
        let change = Change::new(&target, &live, applied.as_ref(), &options);
        Ok(match replacement::assess(&change, &options).await? {
            None if holder == Holder::ThisStack => Verdict::Fine,
            None => Verdict::Adopted,
            Some(reason) => permit(reason, manifest, &live, policy),
        })
    }

    /// Whether `live` will be gone when this stack is applied.
    fn is_leaving(&self, live: &Value) -> bool {
        let predecessor = self.scope.cx.private::<String>(SUCCEEDS);
        live["metadata"]["deletionTimestamp"].is_string()
            || predecessor.is_some_and(|id| live["metadata"]["labels"][PART_OF] == id)
    }
}

async fn try_create(target: &Target<'_>, options: &Options) -> Result<Verdict> {
    match target.create(options, Run::Dry).await {
        Err(error) if rights::lacks_permission(target, &["create", "patch"], &error).await => {
            Ok(Verdict::Fine)
        }
        tried => tried.map(|_| Verdict::Fine),
    }
}

fn permit(reason: Reason, manifest: &Manifest, live: &Value, policy: &Policy) -> Verdict {
    if policy.keeps(&manifest.id) || super::policy::is_marked_to_keep(live) {
        let error =
            Error::new("Only a new object can have this change, and this one is to be kept");
        return Verdict::Forbidden(
            error.hint(reason.fields).hint("Undo the change, or stop keeping the object."),
        );
    }
    if policy.allows_data_loss() {
        return Verdict::Replaced(reason);
    }
    match reason.if_harmless(manifest, kinds::data_in(&manifest.id, live)) {
        Ok(reason) => Verdict::Replaced(reason),
        Err(refusal) => Verdict::Forbidden(refusal),
    }
}
