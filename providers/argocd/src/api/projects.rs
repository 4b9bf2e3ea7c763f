//! Projects, as JSON, so that fields which the provider does not model survive an update.

use std::time::Duration;

use interlock::{Cx, Error, Guarded, Result, bail};
use interlock_http::{Failure, Reply, Verdict, Written};
use serde_json::{Value, json};

use super::{Api, RETRY_LIMIT, SHARED_FOR, check_name, code};

/// How long a namesake that is being deleted is waited for.
const DELETION_WAIT: Duration = Duration::from_secs(300);

pub enum Creation {
    Made(Value),
    /// A project of that name is there, and nothing was written.
    Taken,
}

fn document(reply: &Reply) -> Result<Value> {
    let project: Value = reply.json()?;
    if !project["metadata"]["name"].is_string() {
        bail!("The server's reply is not a project; check `server_addr`");
    }
    Ok(project)
}

fn is_conflict(reply: &Reply) -> bool {
    code(reply) == Some(code::ABORTED)
}

impl Api {
    pub(super) async fn project_reply(
        &self,
        cx: &Cx,
        name: &str,
        shared: bool,
    ) -> Result<Option<(Value, Reply)>> {
        check_name(name)?;
        let request = self.http.get(&["api", "v1", "projects", name]).shared(SHARED_FOR);
        let request = if shared { request } else { request.fresh() };
        let reply = self.find(cx, request, name).await?;
        reply.map(|reply| Ok((document(&reply)?, reply))).transpose()
    }

    /// The project as a refresh may see it: one reply serves it and all its tokens.
    pub async fn project(&self, cx: &Cx, name: &str) -> Result<Option<Value>> {
        Ok(self.project_reply(cx, name, true).await?.map(|(project, _)| project))
    }

    async fn current_project(&self, cx: &Cx, name: &str) -> Result<Option<Value>> {
        Ok(self.project_reply(cx, name, false).await?.map(|(project, _)| project))
    }

    /// `may_exist` is called before an error that leaves open whether the project was made.
    pub async fn create_project(
        &self,
        cx: &Cx,
        name: &str,
        project: &Value,
        may_exist: impl FnOnce(),
    ) -> Result<Creation> {
        let _held = cx.lock(("project", name)).await?;
        let mut wait = cx.waiter(DELETION_WAIT);
        // The server accepts a create of a project that exists with the same spec, so look first.
        while let Some(old) = self.current_project(cx, name).await? {
            if !old["metadata"]["deletionTimestamp"].is_string() {
                return Ok(Creation::Taken);
            }
            let finalizers = &old["metadata"]["finalizers"];
            wait.again(format!(
                "project {name:?} is still being deleted, held by finalizers {finalizers}"
            ))
            .await?;
        }
        let request = self
            .http
            .post(&["api", "v1", "projects"])
            .json(&json!({ "project": project, "upsert": false }));
        let was_lost = Guarded::new(false);
        let check = async |cx| {
            was_lost.with(|lost| *lost = true);
            self.current_project(&cx, name).await
        };
        match request.send_checked(cx, check).await {
            Ok(Written::Found(project)) => Ok(Creation::Made(project)),
            Ok(Written::Replied(reply)) => {
                document(&reply).inspect_err(|_| may_exist()).map(Creation::Made)
            }
            Err(error) => {
                // A refusal of the spec may be about somebody else's project of that name.
                let is_refused = Failure::reply(&error).is_some_and(|reply| reply.status() == 400);
                if was_lost.with(|lost| *lost) && !is_refused {
                    may_exist();
                }
                Err(error)
            }
        }
    }

    /// Applies `edit` to a fresh copy, again after every conflict. The tokens that go back are
    /// those of the version that is sent, so none minted meanwhile is revoked.
    pub async fn update_project(
        &self,
        cx: &Cx,
        name: &str,
        edit: impl Fn(&mut Value) -> Result<()>,
    ) -> Result<Value> {
        let _held = cx.lock(("project", name)).await?;
        let mut retrier = cx.retrier(RETRY_LIMIT);
        loop {
            let Some(live) = self.current_project(cx, name).await? else {
                return Err(
                    Error::new(format!("Project {name:?} no longer exists")).hint("Plan again.")
                );
            };
            let mut project = live.clone();
            edit(&mut project)?;
            if project == live {
                return Ok(live);
            }
            let request = self
                .http
                .put(&["api", "v1", "projects", name])
                .json(&json!({ "project": project }));
            match request.rule(|reply| is_conflict(reply).then_some(Verdict::Fail)).send(cx).await {
                Err(error)
                    if Failure::is_uncertain(&error)
                        || Failure::reply(&error).is_some_and(is_conflict) =>
                {
                    retrier.after(error).await?;
                }
                reply => return document(&reply?),
            }
        }
    }

    pub async fn delete_project(&self, cx: &Cx, name: &str) -> Result<()> {
        check_name(name)?;
        let _held = cx.lock(("project", name)).await?;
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
