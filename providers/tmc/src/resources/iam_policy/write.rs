//! Changes a policy by deltas. Every attempt reads the policy first and sends only what differs, so
//! it is idempotent, and it runs under the scope's lock.

use std::collections::HashMap;
use std::time::Duration;

use interlock::concurrency::Held;
use interlock::mapping::to_json;
use interlock::{Cx, Effect, Error, Guarded, Result};
use serde_json::{Value, json};

use super::{Grant, Grants, IamPolicy};
use crate::Tmc;
use crate::api::{Address, is_already_there, retry_if};

/// How long a change is retried after conflicts and lost replies.
const RETRY_LIMIT: Duration = Duration::from_secs(120);

/// By scope, the grants that resources have applied in this run. No other resource removes these,
/// so a grant can move from one resource to another in either order.
#[derive(Default)]
pub struct Claims(Guarded<HashMap<String, Grants>>);

pub struct Writer<'a> {
    resource: &'a IamPolicy,
    scope: Address,
    tmc: &'a Tmc,
    cx: &'a Cx,
}

fn needs_a_fresh_read(error: &Error) -> bool {
    matches!(error.effect(), Effect::Conflict | Effect::InDoubt)
}

fn delta(op: &str, (role, subject): &Grant) -> Value {
    json!({ "op": op, "role": role, "subject": to_json(subject) })
}

impl<'a> Writer<'a> {
    pub fn new(resource: &'a IamPolicy, tmc: &'a Tmc, cx: &'a Cx) -> Self {
        Self { resource, scope: resource.scope.address(), tmc, cx }
    }

    /// Adds the resource's grants, and returns the policy.
    pub async fn create(&self) -> Result<IamPolicy> {
        let _lock = self.lock().await?;
        let wanted = self.resource.grants();
        let attempt = || async {
            let policy = self.identify(&wanted).await?;
            self.reconcile(policy, &Grants::new(), &wanted).await
        };
        retry_if(self.cx, RETRY_LIMIT, needs_a_fresh_read, attempt).await
    }

    /// Goes from the grants `old` to `new`, and returns the policy. `None` if it is gone.
    pub(super) async fn change(&self, old: &Grants, new: &Grants) -> Result<Option<IamPolicy>> {
        let _lock = self.lock().await?;
        let attempt = || async {
            let policies = self.tmc.api.policies(self.cx, &self.scope).await?;
            let Some(policy) = self.resource.find_own(&policies)? else { return Ok(None) };
            Ok(Some(self.reconcile(policy, old, new).await?))
        };
        retry_if(self.cx, RETRY_LIMIT, needs_a_fresh_read, attempt).await
    }

    async fn lock(&self) -> Result<Held> {
        self.cx.lock(("access policy", self.scope.key())).await
    }

    /// Finds the scope's own policy among the inherited ones. The list does not mark it, but the
    /// reply to a PATCH does, so this adds some of `wanted` where it must.
    async fn identify(&self, wanted: &Grants) -> Result<IamPolicy> {
        let mut listed = Vec::new();
        let mut missing = wanted.clone();
        for policy in self.tmc.api.policies(self.cx, &self.scope).await? {
            let policy = self.resource.decode(&policy)?;
            missing = &missing - &policy.grants();
            listed.push(policy);
        }
        if !missing.is_empty() {
            let policy = self.patch(missing.iter().map(|it| delta("ADD", it)).collect()).await?;
            self.cx.checkpoint(&self.resource.state(policy.clone(), &missing));
            return Ok(policy);
        }
        if let [only] = &listed[..] {
            return Ok(only.clone());
        }
        // Each grant is in some policy, which may be an inherited one. Adding one again tells which.
        let probe = wanted.first().ok_or_else(|| Error::new("There are no role bindings"))?;
        let refusal = match self.patch(vec![delta("ADD", probe)]).await {
            Err(error) if is_already_there(&error) => error,
            patched => return patched,
        };
        listed.retain(|policy| policy.grants().contains(probe));
        match &listed[..] {
            [only] => Ok(only.clone()),
            _ => Err(refusal.with_effect(Effect::Refused).hint(
                "An inherited policy has the same binding, so the scope's own policy cannot be \
                 told from it. Remove the binding from the scope, and apply again.",
            )),
        }
    }

    async fn reconcile(&self, policy: IamPolicy, old: &Grants, new: &Grants) -> Result<IamPolicy> {
        let claims = &self.tmc.claims.0;
        let claimed = claims.with(|all| all.get(&self.scope.key()).cloned().unwrap_or_default());
        let unwanted = &(old - new) - &claimed;
        let present = policy.grants();
        let mut deltas = Vec::new();
        deltas.extend(new.difference(&present).map(|grant| delta("ADD", grant)));
        deltas.extend(unwanted.intersection(&present).map(|grant| delta("DELETE", grant)));
        let policy = if deltas.is_empty() { policy } else { self.patch(deltas).await? };
        claims.with(|all| all.insert(self.scope.key(), &claimed | new));
        Ok(policy)
    }

    async fn patch(&self, deltas: Vec<Value>) -> Result<IamPolicy> {
        let policy = self.tmc.api.patch_policy(self.cx, &self.scope, deltas).await?;
        self.resource.decode(&policy)
    }
}
