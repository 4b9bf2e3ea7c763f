//! Projects, as JSON, so that fields which the provider does not model survive an update.

use std::time::Duration;

use interlock::{Cx, Effect, Name, Result};
use interlock_http::{Failure, Reply, Verdict};
use serde_json::{Value, json};

use super::{Api, Freshness, check_name, code, created, document};

pub fn project_name(name: &str) -> Name {
    Name::new("Project", name)
}

fn is_conflict(reply: &Reply) -> bool {
    code(reply) == Some(code::ABORTED)
}

impl Api {
    pub(super) async fn project_reply(
        &self,
        cx: &Cx,
        name: &str,
        freshness: Freshness,
    ) -> Result<Option<(Value, Reply)>> {
        check_name(name)?;
        let request = freshness.apply(self.http.get(&["api", "v1", "projects", name]));
        let reply = self.find(cx, request, name).await?;
        reply.map(|reply| Ok((document(&reply)?, reply))).transpose()
    }

    /// The project as the server has cached it. Any other read of a project goes to Kubernetes, and
    /// takes from the 50 calls a second that the server allows itself there.
    pub(super) async fn cached_project(
        &self,
        cx: &Cx,
        name: &str,
        freshness: Freshness,
    ) -> Result<(Value, Reply)> {
        check_name(name)?;
        let request = self.http.get(&["api", "v1", "projects", name, "detailed"]).confidential();
        // The caller has another way to read it, so a failure is not worth a retry or a sign-in.
        let request = request.rule(|reply| (reply.status() >= 400).then_some(Verdict::Fail));
        let reply = freshness.apply(request.retry_limit(Duration::ZERO)).send(cx).await?;
        Ok((reply.member("project"), reply))
    }

    /// The project as a refresh may see it: one reply serves it and all its tokens.
    pub async fn project(&self, cx: &Cx, name: &str) -> Result<Option<Value>> {
        Ok(self.project_reply(cx, name, Freshness::Shared).await?.map(|(project, _)| project))
    }

    pub async fn current_project(&self, cx: &Cx, name: &str) -> Result<Option<Value>> {
        Ok(self.project_reply(cx, name, Freshness::Current).await?.map(|(project, _)| project))
    }

    pub async fn create_project(&self, cx: &Cx, project: &Value) -> Result<Value> {
        let body = json!({ "project": project, "upsert": false });
        created(self.http.post(&["api", "v1", "projects"]).json(&body).send(cx).await)
    }

    /// The tokens that go back are those of the version that is sent, so none minted meanwhile is
    /// revoked.
    pub async fn replace_project(&self, cx: &Cx, name: &str, project: &Value) -> Result<Value> {
        let request = self.http.put(&["api", "v1", "projects", name]);
        let request = request.rule(|reply| is_conflict(reply).then_some(Verdict::Fail));
        match request.json(&json!({ "project": project })).send(cx).await {
            Ok(reply) => document(&reply),
            // The same status also refuses a role that is given twice.
            Err(error)
                if Failure::reply(&error)
                    .is_some_and(|it| it.status() == 409 && !is_conflict(it)) =>
            {
                Err(error.with_effect(Effect::Refused))
            }
            Err(error) => Err(error),
        }
    }

    pub async fn delete_project(&self, cx: &Cx, name: &str) -> Result<()> {
        // An application set's applications outlive it for a moment.
        let is_in_use = |reply: &Reply| {
            reply.member("message").as_str().is_some_and(|m| m.contains("is referenced by"))
        };
        let request = self
            .http
            .delete(&["api", "v1", "projects", name])
            .rule(move |r| is_in_use(r).then_some(Verdict::Retry));
        self.delete(cx, request, &[name]).await
    }
}
