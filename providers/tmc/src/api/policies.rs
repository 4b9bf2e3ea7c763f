//! The routes of access policies. They also take a PUT, which must never be sent: it replaces the
//! whole policy, and with it other people's access.

use std::time::Duration;

use interlock::{Cx, Effect, Result};
use interlock_http::{Method, Request};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Address, Api, incomplete_reply};

/// How long one read of a scope serves the refreshes of its other resources.
const MAX_AGE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(default)]
    policy_list: Vec<Value>,
}

fn has_id(policy: &Value) -> bool {
    policy["meta"]["uid"].as_str().is_some_and(|uid| !uid.is_empty())
}

async fn list(request: Request<'_>, scope: &Address, cx: &Cx) -> Result<Vec<Value>> {
    let Listed { policy_list } = request.send(cx).await?.json()?;
    if !policy_list.iter().all(has_id) {
        return Err(incomplete_reply(format!("the id of a policy of {}", scope.describe())));
    }
    Ok(policy_list)
}

impl Api {
    /// The scope's own policy and any that it inherits.
    pub async fn policies(&self, cx: &Cx, scope: &Address) -> Result<Vec<Value>> {
        list(self.custom(Method::GET, scope, "iam")?, scope, cx).await
    }

    /// The same, from a read that other calls may share.
    pub async fn recent_policies(&self, cx: &Cx, scope: &Address) -> Result<Vec<Value>> {
        list(self.custom(Method::GET, scope, "iam")?.shared(MAX_AGE), scope, cx).await
    }

    /// Returns the scope's own policy after the change.
    pub async fn patch_policy(
        &self,
        cx: &Cx,
        scope: &Address,
        deltas: Vec<Value>,
    ) -> Result<Value> {
        let body = json!({ "fullName": scope.full_name, "bindingDeltaList": deltas });
        let reply = self.custom(Method::PATCH, scope, "iam")?.json(&body).send(cx).await?;
        let policy = reply.member("policy");
        if !has_id(&policy) {
            let error = incomplete_reply(format!("the policy of {}", scope.describe()));
            return Err(error.with_effect(Effect::InDoubt));
        }
        Ok(policy)
    }
}
