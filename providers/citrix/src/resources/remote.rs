//! A pool as the SDK's life cycle sees it. Every write is a job.

use std::time::Duration;

use interlock::wait::Backoff;
use interlock::{
    Cx, Effect, Error, Facts, Name, Purpose, Remote, Removal, Result, ResultExt, Stamp,
};
use interlock_http::Method;
use serde_json::{Value, json};

use super::parts::STAMP_NAME;
use super::{Platform, Pool, azure};
use crate::api::{Api, Job, JobFailed, LivePool, Lookup, Pair};

/// Private state: the job of a create whose end was not seen.
const UNFINISHED_JOB: &str = "unfinished_job";
/// How long the look for a new pool may take. It ignores Ctrl-C.
const LAST_LOOK: Duration = Duration::from_secs(30);
/// The time that a job gets to show its pool, where the jobs cannot be listed.
const BLIND_WAIT: Duration = Duration::from_secs(10);
const PREVIEW_POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));

pub fn name(pool: &str) -> Name {
    Name::new("Pool", pool).ignoring_case()
}

/// One pool of a site.
pub struct Site<'a, P: Platform> {
    api: &'a Api,
    held: &'a Pool<P>,
    wanted: &'a Pool<P>,
}

impl<'a, P: Platform> Site<'a, P> {
    pub fn holding(api: &'a Api, held: &'a Pool<P>) -> Self {
        Self { api, held, wanted: held }
    }

    pub fn wanting(self, wanted: &'a Pool<P>) -> Self {
        Self { wanted, ..self }
    }

    async fn pool(&self, name_or_id: &str, cx: &Cx) -> Result<Option<LivePool>> {
        self.api.pool(cx, &self.held.common.hypervisor, name_or_id).await
    }

    async fn body(&self, prior: Option<&P>, stamp: &Stamp, cx: &Cx) -> Result<Value> {
        let connection = self.wanted.connection(self.api, cx).await?;
        let lookup = Lookup::new(self.api, &connection, cx);
        let mut body = self.wanted.platform.body(prior, &lookup).await?;
        body.insert("Name".to_owned(), self.wanted.common.name.as_str().into());
        body.insert("ConnectionType".to_owned(), connection.connection_type.as_str().into());
        if let Value::Array(metadata) = body.entry("Metadata").or_insert(json!([])) {
            metadata.push(json!({ "Name": STAMP_NAME, "Value": stamp.to_string() }));
        }
        Ok(body.into())
    }

    fn checkpoint_as(&self, live: &LivePool, cx: &Cx) {
        let mut made = self.wanted.clone();
        made.common.id.set(&live.id);
        made.platform.complete(live);
        cx.checkpoint(&made);
    }

    /// Azure holds on to a pool until the images of its catalogs are gone.
    async fn until_unused(&self, id: &str, cx: &Cx) -> Result<()> {
        let mut wait = cx.waiter(Duration::MAX).paced(PREVIEW_POLLS);
        let blockers = || self.api.delete_blockers(cx, &self.held.common.hypervisor, id);
        while let Some(blockers) = blockers().await.map_err(|error| wait.with_last_status(error))? {
            wait.again(blockers)
                .await
                .hint("Remove what uses the pool, or raise `timeout.delete`.")?;
        }
        Ok(())
    }
}

fn stamp_on(live: &LivePool) -> Option<&str> {
    let entry = live.metadata.iter().find(|pair| pair.name.eq_ignore_ascii_case(STAMP_NAME))?;
    Some(&entry.value)
}

fn has_stamp(live: &LivePool, stamp: &Stamp) -> bool {
    stamp_on(live).and_then(Stamp::parse).as_ref() == Some(stamp)
}

impl<P: Platform> Remote for Site<'_, P> {
    type Live = LivePool;

    fn name(&self) -> Name {
        name(&self.held.common.name)
    }

    fn stored_id(&self) -> Option<&str> {
        self.held.common.id.known().map(String::as_str)
    }

    fn facts(live: &LivePool) -> Facts<'_> {
        Facts { id: &live.id, stamp: stamp_on(live), deletion: None }
    }

    fn resembles(&self, live: &LivePool) -> bool {
        match self.stored_id() {
            Some(id) => id.eq_ignore_ascii_case(&live.id),
            None => self.held.is_met_by(live),
        }
    }

    fn import_id(&self, live: &LivePool) -> String {
        live.id.clone()
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.wanted);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<LivePool>> {
        match self.stored_id() {
            Some(id) => {
                if let Some(live) = self.pool(id, cx).await? {
                    return Ok(Some(live));
                }
            }
            None => {
                if let Some(job) = cx.private::<Job>(UNFINISHED_JOB) {
                    self.api.await_end(cx, &job).await?;
                }
            }
        }
        // A killed replacement leaves a pool of the same name with another id.
        self.pool(&self.held.common.name, cx).await
    }

    async fn settle(&self, cx: &Cx) -> Result<()> {
        if let Err(error) = self.api.await_creates(cx).await {
            tracing::debug!("Cannot list the jobs: {error}");
            cx.sleep(BLIND_WAIT).await?;
        }
        Ok(())
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<LivePool> {
        // A look-up that fails has written nothing, and would fail again.
        let body =
            self.body(None, stamp, cx).await.map_err(|it| it.with_effect(Effect::Refused))?;
        let job = self.api.start_create(cx, &self.held.common.hypervisor, &body).await?;
        self.checkpoint(cx);
        let mut finished = Ok(());
        if let Some(job) = &job {
            cx.set_private(UNFINISHED_JOB, job)?;
            finished = self.api.finish(cx, job).await;
        }
        let found = self.pool(&self.held.common.name, &cx.uninterrupted(LAST_LOOK)).await;
        let failure = match finished {
            Ok(()) => {
                let missing = "The service finished the job, but does not show the pool yet";
                let live = found?.ok_or_else(|| Error::new(missing))?;
                return cx.remove_private(UNFINISHED_JOB).map(|()| live);
            }
            Err(failure) => failure,
        };
        let has_failed = failure.find::<JobFailed>().is_some();
        match found {
            Ok(Some(live)) if has_stamp(&live, stamp) && !has_failed => {
                return cx.remove_private(UNFINISHED_JOB).map(|()| live);
            }
            Ok(Some(live)) if has_stamp(&live, stamp) => self.checkpoint_as(&live, cx),
            // Another job has taken the name, perhaps that of a killed run.
            Ok(Some(_)) if has_failed => {
                cx.forget_checkpoint();
                return Err(failure.with_effect(Effect::Conflict));
            }
            Ok(None) if has_failed => cx.forget_checkpoint(),
            _ => {}
        }
        Err(failure)
    }

    async fn update(
        &self,
        mut live: LivePool,
        stamp: &Stamp,
        purpose: Purpose,
        cx: &Cx,
    ) -> Result<LivePool> {
        let mut served = self.held.clone();
        if purpose == Purpose::TakeOver {
            served.platform.complete(&live);
            served.absorb(&live);
            if interlock::schema::replaces(&served, self.wanted) {
                let error =
                    Error::new(format!("{} exists, with settings that cannot change", self.name()));
                return Err(error.hint(format!(
                    "To replace it, turn `create_before_destroy` off, or import it with the ID {} \
                     if the state lacks it.",
                    live.id
                )));
            }
        }
        let body = self.body(Some(&served.platform), stamp, cx).await?;
        let is_changed = async |cx: Cx| {
            let now = self.pool(&live.id, &cx).await?;
            Ok(now.is_some_and(|now| {
                let shows = !has_stamp(&live, stamp) || !self.held.is_met_by(&now);
                shows && has_stamp(&now, stamp) && self.wanted.is_met_by(&now)
            }))
        };
        let place = (self.held.common.hypervisor.as_str(), live.id.as_str());
        if let Some(job) = self.api.start(cx, Method::PATCH, place, Some(&body), is_changed).await?
        {
            self.api.finish(cx, &job).await?;
        }
        live.metadata = vec![Pair { name: STAMP_NAME.to_owned(), value: stamp.to_string() }];
        Ok(live)
    }

    async fn delete(&self, live: &LivePool, cx: &Cx) -> Result<Removal> {
        if live.connection_type == azure::CONNECTION {
            self.until_unused(&live.id, cx).await?;
        }
        let is_gone = async |cx: Cx| Ok(self.pool(&live.id, &cx).await?.is_none());
        let place = (self.held.common.hypervisor.as_str(), live.id.as_str());
        let Some(job) = self.api.start(cx, Method::DELETE, place, None, is_gone).await? else {
            // With no job to follow, only the pool's absence shows that it was deleted.
            return Ok(Removal::Begun);
        };
        match self.api.finish(cx, &job).await {
            // A job also fails on a pool that someone else has just deleted.
            Err(error) if error.find::<JobFailed>().is_some() => match is_gone(cx.clone()).await {
                Ok(true) => Ok(Removal::Done),
                _ => Err(error),
            },
            finished => finished.map(|()| Removal::Done),
        }
    }
}
