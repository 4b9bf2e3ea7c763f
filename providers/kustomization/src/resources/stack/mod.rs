//! `kustomization_stack`: all the objects of a build.
//!
//! The cluster is the record. An inventory lists the stack's objects, and each object carries the
//! manifest that was applied to it. The state only shows what a refresh found there, so a run that
//! fails or is killed loses nothing.

mod apply;
mod input;
mod inventory;
mod listing;
mod membership;
mod occupants;
mod order;
mod plan;
mod policy;
mod prune;
mod scope;
mod survey;
mod suspects;
mod view;
mod wait;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::mem::take;
use std::time::Duration;

use interlock::{
    Computed, Config, Cx, Error, Identified, Model, Name, Operation, Plan, Resource, Result,
    ResultExt, Timeouts, Warning,
};

use self::apply::Rollout;
use self::input::Input;
use self::inventory::Inventory;
use self::membership::ApplySet;
pub use self::membership::PART_OF;
use self::policy::Policy;
use self::scope::Scope;
use self::survey::Survey;
pub use self::survey::Surveys;
use crate::Kustomize;
use crate::settings::Access;

/// How many objects are read or written at once.
const PARALLELISM: usize = 32;
/// How many objects one message names, and how many get a message of their own.
const MOST_LISTED: usize = 30;
const USUAL_TIMEOUT: Duration = Duration::from_mins(20);
const USUAL_NAMESPACE: &str = "default";
/// Private state: the next plan must be an update, although the objects may look unchanged.
const NEEDS_UPDATE: &str = "unsettled";

/// How each object is shown, by its id.
type Views = BTreeMap<String, String>;

/// All the objects of a build, applied in order by server-side apply, repaired when they drift,
/// and pruned when they leave the build. Give `path`, or `manifests`, or the arguments of an overlay.
#[derive(Model)]
pub struct Stack {
    /// A name that no other stack with the same `inventory_namespace` has.
    #[tf(replace, check = membership::check_name)]
    name: String,
    /// The namespace of the ConfigMap that lists the stack's objects.
    #[tf(replace, default = USUAL_NAMESPACE.to_owned(), check = membership::check_name)]
    inventory_namespace: String,
    #[tf(flatten)]
    input: Input,
    #[tf(flatten)]
    policy: Policy,
    /// Each object by its id, as JSON. A Secret has placeholders for its values, and a CRD or an
    /// object over 16 kB is summed up in a line.
    objects: Computed<Views>,
    /// The objects that the apply deletes and creates again. Only a plan has it.
    replaced: Computed<BTreeSet<String>>,
    /// The hash by which the apply knows that it has the planned build. Only a plan has it.
    #[tf(sensitive)]
    planned_build: Computed<String>,
    /// The value of the label `applyset.kubernetes.io/part-of` on the stack's objects.
    #[tf(stable)]
    id: Computed<String>,
    /// Limits on each operation, its waits included: 20 minutes by default.
    #[tf(block(single))]
    timeouts: Option<Timeouts>,
}

/// One line for each of `items`, up to [`MOST_LISTED`].
fn listed(items: impl ExactSizeIterator<Item: Display>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    let mut lines: Vec<_> = items.take(MOST_LISTED).map(|item| item.to_string()).collect();
    if more > 0 {
        lines.push(format!("and {more} more"));
    }
    lines.join("\n")
}

impl Stack {
    fn set(&self) -> ApplySet {
        ApplySet::new(&self.inventory_namespace, &self.name)
    }

    fn views(&self) -> Views {
        self.objects.known().cloned().unwrap_or_default()
    }

    /// Brings the cluster to the planned build. `objects` then says what is there, even after a failure.
    async fn converge(
        &mut self,
        prior: Option<Views>,
        provider: &Kustomize,
        cx: &Cx,
    ) -> Result<()> {
        let is_new = prior.is_none();
        let planned = self.views();
        let replaced = take(&mut self.replaced);
        let checksum = take(&mut self.planned_build);
        let mut recorded = prior.unwrap_or_default();
        let set = self.set();
        let outcome = async {
            let build = self.input.build(provider, cx).await?;
            if checksum.known() != Some(&build.checksum) {
                return Err(Error::new("The build has changed since the plan").hint(
                    "Nothing was applied. Plan again. A build must give the same objects every \
                     time, so a chart that makes up passwords or certificates needs them as \
                     values.",
                ));
            }
            let scope = Scope::new(&set, &self.policy, provider, cx)?;
            let replaced = replaced.known().cloned().unwrap_or_default();
            let rollout = Rollout { scope, build: &build, planned: &planned, replaced, is_new };
            rollout.run(&mut recorded).await
        };
        let outcome = outcome.await;
        self.objects.set(recorded);
        self.id.set(set.id);
        outcome
    }
}

impl Resource for Stack {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization_stack";
    const DEPARTS_FROM_PLAN: bool = true;

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        Input::validate(&config.part(), cx)
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(plan::set_in(values)?.name())
    }

    /// Nothing is known of the objects until `plan` has built them.
    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        plan.set_unknown(Self::ATTR.objects);
        plan.set_unknown(Self::ATTR.replaced);
        plan.set_unknown(Self::ATTR.planned_build);
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, provider: &Kustomize, cx: &Cx) -> Result<()> {
        plan::refine(plan, provider, cx).await
    }

    /// There is no checkpoint, because the CLI taints whatever a failed create leaves in state,
    /// and would then destroy it. The next create resumes from the inventory.
    async fn create(mut self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        cx.remove_private(plan::SUCCEEDS)?;
        cx.remove_private(NEEDS_UPDATE)?;
        self.converge(None, provider, cx).await?;
        Ok(self)
    }

    async fn read(mut self, provider: &Kustomize, cx: &Cx) -> Result<Option<Self>> {
        if matches!(provider.access, Access::Unknown) {
            cx.warn(Warning::new("Not refreshed: the provider's cluster is not known until apply"));
            return Ok(Some(self));
        }
        let set = self.set();
        let prior = self.views();
        let scope = Scope::new(&set, &self.policy, provider, cx)?;
        let inventory = Inventory::new(scope);
        let found =
            cx.read_held(&inventory).await.context(format!("Cannot read {}", set.name()))?;
        if found.is_none() && cx.is_lost(&inventory).await? {
            return Ok(None);
        }
        let survey = Survey::take(scope, inventory::contents(found.as_ref(), &prior)?).await?;
        if found.is_none() {
            if survey.members.is_empty() {
                return Ok(None);
            }
            // Somebody deleted the inventory, and an update writes it again.
            cx.set_private(NEEDS_UPDATE, &true)?;
        }
        self.objects.set(survey.views(&prior));
        provider.surveys.keep(&set, survey);
        self.id.set(set.id);
        Ok(Some(self))
    }

    async fn update(mut self, prior: Self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        cx.set_private(NEEDS_UPDATE, &true)?;
        let outcome = self.converge(Some(prior.views()), provider, cx).await;
        cx.checkpoint(&self);
        outcome?;
        cx.remove_private(NEEDS_UPDATE)?;
        Ok(self)
    }

    async fn delete(self, provider: &Kustomize, cx: &Cx) -> Result<()> {
        let set = self.set();
        prune::destroy(Scope::new(&set, &self.policy, provider, cx)?, &self.views()).await
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(&self.timeouts, operation, USUAL_TIMEOUT)
    }
}

#[derive(Model)]
pub struct Identity {
    /// The stack's name.
    #[tf(check = membership::check_name)]
    name: String,
    /// The namespace of its inventory, if that is not `default`.
    #[tf(check = membership::check_name)]
    inventory_namespace: Option<String>,
}

impl Identified for Stack {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{inventory_namespace}/{name}", "{name}"];

    fn identity(&self) -> Option<Identity> {
        let inventory_namespace = Some(self.inventory_namespace.clone());
        Some(Identity { name: self.name.clone(), inventory_namespace })
    }

    /// The read that follows finds the objects, or says that there is no such stack.
    async fn locate(identity: Identity, _provider: &Kustomize, _cx: &Cx) -> Result<Self> {
        Ok(Self {
            name: identity.name,
            inventory_namespace: identity.inventory_namespace.unwrap_or(USUAL_NAMESPACE.into()),
            input: Input::default(),
            policy: Policy::default(),
            objects: Computed::Null,
            replaced: Computed::Null,
            planned_build: Computed::Null,
            id: Computed::Null,
            timeouts: None,
        })
    }
}
