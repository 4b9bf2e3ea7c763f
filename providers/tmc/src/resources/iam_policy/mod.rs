//! `tanzu-mission-control_iam_policy`. TMC has one policy for each scope, and a resource owns only
//! the grants that it names: pairs of a role and a subject.

mod scope;
mod write;

use std::collections::BTreeSet;

use interlock::check::{length, one_of};
use interlock::mapping::from_json_with_zeros;
use interlock::{Computed, Config, Cx, Model, Plan, Resource, Result, ResultExt, Warning, bail};
use serde_json::Value;

use crate::Tmc;
use crate::api::retry_in_new_namespace;
use crate::meta::Meta;
use scope::Scope;
pub use write::Claims;
use write::Writer;

/// Role bindings in the access policy of one scope. Bindings that it does not name are left alone,
/// so several resources can share a scope. It has no import, since creating it again is harmless.
#[derive(Clone, Model)]
pub struct IamPolicy {
    /// The id of the scope's policy, which all resources of one scope share.
    #[tf(stable, api = "meta.uid")]
    id: Computed<String>,
    /// What the roles apply to.
    #[tf(block, replace, local)]
    scope: Scope,
    /// The roles, and who has each. Their order has no meaning.
    #[tf(block(min = 1))]
    role_bindings: Vec<RoleBinding>,
    /// The metadata of the scope's policy. It is read and never sent.
    #[tf(block)]
    meta: Computed<Meta>,
}

#[derive(Clone, Model)]
struct RoleBinding {
    /// The role, such as `workspace.edit`.
    #[tf(check = length(1, 126))]
    role: String,
    /// Who has the role.
    #[tf(block(min = 1), check = check_distinct)]
    subjects: Vec<Subject>,
}

#[derive(Clone, Eq, Model, Ord, PartialEq, PartialOrd)]
struct Subject {
    /// The name of the user, group or service account.
    #[tf(check = length(1, 320))]
    name: String,
    /// What kind of subject it is.
    #[tf(check = one_of(&["USER", "GROUP", "K8S_SERVICEACCOUNT"]))]
    kind: String,
}

type Grant = (String, Subject);
type Grants = BTreeSet<Grant>;

fn check_distinct(subjects: &[Subject]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for subject in subjects {
        if !seen.insert(subject) {
            bail!("{} {:?} is listed twice", subject.kind, subject.name);
        }
    }
    Ok(())
}

impl IamPolicy {
    fn grants(&self) -> Grants {
        let mut grants = Grants::new();
        for RoleBinding { role, subjects } in &self.role_bindings {
            grants.extend(subjects.iter().map(|subject| (role.clone(), subject.clone())));
        }
        grants
    }

    /// A policy as TMC has it, with everyone's bindings.
    fn decode(&self, policy: &Value) -> Result<Self> {
        from_json_with_zeros(policy, Some(self))
    }

    /// The policy that has this resource's id. The others in a scope's list are inherited.
    fn find_own(&self, policies: &[Value]) -> Result<Option<Self>> {
        let id = self.id.get()?;
        let own = policies.iter().find(|policy| policy["meta"]["uid"] == *id);
        own.map(|policy| self.decode(policy)).transpose()
    }

    /// This resource with the id and metadata of `policy`, and only those of its grants in `kept`.
    fn state(&self, policy: Self, kept: &Grants) -> Self {
        let mut role_bindings = self.role_bindings.clone();
        for RoleBinding { role, subjects } in &mut role_bindings {
            subjects.retain(|subject| kept.contains(&(role.clone(), subject.clone())));
        }
        role_bindings.retain(|binding| !binding.subjects.is_empty());
        Self { role_bindings, ..policy }
    }
}

impl Resource for IamPolicy {
    type Provider = Tmc;
    const TYPE_NAME: &str = "tanzu-mission-control_iam_policy";
    const LEGACY: bool = true;

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        if config.get(Self::ATTR.meta).known().is_some_and(|meta| meta.has_settings()) {
            let warning = Warning::new("`meta` has no effect on an access policy")
                .hint("TMC takes no labels, annotations or description for it. Remove the block.");
            cx.warn(warning.at(Self::ATTR.meta));
        }
        Ok(())
    }

    /// `meta` is never sent, so what the configuration says of it is no change.
    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        if let Some(meta) = plan.get_prior(Self::ATTR.meta).known() {
            plan.set(Self::ATTR.meta, meta);
            if plan.has_changes() {
                plan.set_unknown(Self::ATTR.meta.then(Meta::ATTR.resource_version));
            }
        }
        Ok(())
    }

    async fn create(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let writer = Writer::new(&self, tmc, cx);
        let created = match self.scope.namespace {
            Some(_) => retry_in_new_namespace(cx, || writer.create()).await,
            None => writer.create().await,
        };
        let summary = format!("Cannot add role bindings to {}", self.scope.address().describe());
        Ok(self.state(created.context(summary)?, &self.grants()))
    }

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        let scope = self.scope.address();
        let listed = tmc.api.recent_policies(cx, &scope).await;
        let policies = tmc.api.unless_gone(cx, &scope, listed).await?.unwrap_or_default();
        let Some(policy) = self.find_own(&policies)? else { return Ok(None) };
        let present = policy.grants();
        Ok(Some(self.state(policy, &present)))
    }

    async fn update(self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let writer = Writer::new(&self, tmc, cx);
        match writer.change(&prior.grants(), &self.grants()).await? {
            Some(policy) => Ok(self.state(policy, &self.grants())),
            None => bail!("The policy of {} no longer exists", self.scope.address().describe()),
        }
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let changed = Writer::new(&self, tmc, cx).change(&self.grants(), &Grants::new()).await;
        tmc.api.unless_gone(cx, &self.scope.address(), changed).await?;
        Ok(())
    }
}
