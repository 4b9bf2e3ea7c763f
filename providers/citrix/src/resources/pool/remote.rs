//! A pool as the SDK's life cycle sees it. Every write is a job.

use std::time::Duration;

use interlock::wait::Backoff;
use interlock::{Cx, Effect, Facts, Name, Purpose, Remote, Removal, Result, ResultExt, Stamp};
use interlock_http::Method;
use serde_json::Value;

use super::{Platform, Pool, azure};
use crate::api::{Api, JobFailed, LivePool, Lookup};
use crate::resources::creation::{self, CreatedByJob, has_stamp};
use crate::resources::member::cannot_take_over;
use crate::resources::{metadata, payload};

const CREATE_JOB_TYPE: &str = "CreateHypervisorResourcePool";
const PREVIEW_POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));

pub fn name(pool: &str) -> Name {
    Name::new("Pool", pool).ignoring_case()
}

/// A pool at the service.
pub struct RemotePool<'a, P: Platform> {
    api: &'a Api,
    prior: &'a Pool<P>,
    wanted: &'a Pool<P>,
}

impl<'a, P: Platform> RemotePool<'a, P> {
    pub fn new(api: &'a Api, pool: &'a Pool<P>) -> Self {
        Self { api, prior: pool, wanted: pool }
    }

    pub fn for_update(api: &'a Api, prior: &'a Pool<P>, wanted: &'a Pool<P>) -> Self {
        Self { api, prior, wanted }
    }

    fn connection_id(&self) -> &str {
        &self.prior.common.hypervisor
    }

    /// The body of a create, or with `prior` of an update.
    async fn body(&self, prior: Option<&P>, stamp: &Stamp, cx: &Cx) -> Result<Value> {
        let connection = self.wanted.connection(self.api, cx).await?;
        let lookup = Lookup::new(self.api, &connection, cx);
        let mut body = self.wanted.platform.body(prior, &lookup).await?;
        body.insert("Name".to_owned(), self.wanted.common.name.as_str().into());
        body.insert("ConnectionType".to_owned(), connection.connection_type.as_str().into());
        payload::append_metadata(&mut body, metadata::stamp_entry(stamp));
        Ok(body.into())
    }

    /// Whether an update whose reply was lost has taken effect. `before` is the pool before it.
    async fn is_updated(&self, before: &LivePool, stamp: &Stamp, cx: &Cx) -> Result<bool> {
        let Some(now) = self.get(&before.id, cx).await? else { return Ok(false) };
        if !has_stamp::<Self>(&now, stamp) || !self.wanted.matches(&now) {
            return Ok(false);
        }
        // Some updates, such as the removal of metadata, match the pool before they take effect.
        let is_newly_stamped = !has_stamp::<Self>(before, stamp);
        Ok(is_newly_stamped || !self.prior.matches(&now))
    }

    /// Azure refuses to delete a pool until the images of its catalogs are gone.
    async fn await_unused(&self, id: &str, cx: &Cx) -> Result<()> {
        let route = ["hypervisors", self.connection_id(), "resourcePools", id];
        let mut waiter = cx.waiter(Duration::MAX).paced(PREVIEW_POLLS);
        loop {
            let preview = self.api.delete_blockers(cx, &route).await;
            let Some(blockers) = preview.map_err(|error| waiter.with_last_status(error))? else {
                return Ok(());
            };
            let paused = waiter.again(format!("the pool is in use{blockers}")).await;
            paused.hint("Remove what uses the pool, or raise `timeout.delete`.")?;
        }
    }
}

impl<P: Platform> CreatedByJob for RemotePool<'_, P> {
    fn api(&self) -> &Api {
        self.api
    }

    async fn get(&self, name_or_id: &str, cx: &Cx) -> Result<Option<LivePool>> {
        self.api.pool(cx, self.connection_id(), name_or_id).await
    }

    fn checkpoint_with_id(&self, live: &LivePool, cx: &Cx) {
        let mut created = self.wanted.clone();
        created.common.id.set(&live.id);
        created.platform.complete(live);
        cx.checkpoint(&created);
    }
}

impl<P: Platform> Remote for RemotePool<'_, P> {
    type Live = LivePool;

    fn name(&self) -> Name {
        name(&self.prior.common.name)
    }

    fn stored_id(&self) -> Option<&str> {
        self.prior.common.id.known().map(String::as_str)
    }

    fn facts(live: &LivePool) -> Facts<'_> {
        Facts { id: &live.id, stamp: metadata::stamp_in(&live.metadata), deletion: None }
    }

    fn resembles(&self, live: &LivePool) -> bool {
        match self.stored_id() {
            Some(id) => id.eq_ignore_ascii_case(&live.id),
            None => self.prior.matches(live),
        }
    }

    fn import_id(&self, live: &LivePool) -> String {
        live.id.clone()
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.wanted);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<LivePool>> {
        creation::find(self, cx).await
    }

    async fn await_pending_work(&self, cx: &Cx) -> Result<()> {
        creation::await_running_jobs(self.api, CREATE_JOB_TYPE, cx).await
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<LivePool> {
        // A look-up that fails has written nothing, and would fail again.
        let body = self.body(None, stamp, cx).await;
        let body = body.map_err(|error| error.with_effect(Effect::Refused))?;
        let job = self.api.start_create(cx, self.connection_id(), &body).await?;
        creation::finish(self, job, stamp, cx).await
    }

    async fn update(
        &self,
        mut live: LivePool,
        stamp: &Stamp,
        purpose: Purpose,
        cx: &Cx,
    ) -> Result<LivePool> {
        let mut prior = self.prior.clone();
        // A create has no prior state, so the pool's own settings stand in for it.
        if purpose == Purpose::TakeOver {
            prior.platform.complete(&live);
            prior.refresh_from(&live);
            if interlock::schema::replaces(&prior, self.wanted) {
                return Err(cannot_take_over(&self.name(), &live.id));
            }
        }
        let body = self.body(Some(&prior.platform), stamp, cx).await?;
        let is_updated = async |cx: Cx| self.is_updated(&live, stamp, &cx).await;
        let route = ["hypervisors", self.connection_id(), "resourcePools", &live.id];
        let job = self.api.start(cx, Method::PATCH, &route, Some(&body), is_updated).await?;
        if let Some(job) = job {
            self.api.finish(cx, &job).await?;
        }
        live.metadata = vec![metadata::stamp_entry(stamp)];
        Ok(live)
    }

    async fn delete(&self, live: &LivePool, cx: &Cx) -> Result<Removal> {
        if live.connection_type == azure::CONNECTION {
            self.await_unused(&live.id, cx).await?;
        }
        let is_gone = async |cx: Cx| Ok(self.get(&live.id, &cx).await?.is_none());
        let route = ["hypervisors", self.connection_id(), "resourcePools", &live.id];
        let Some(job) = self.api.start(cx, Method::DELETE, &route, None, is_gone).await? else {
            // With no job to follow, only the pool's absence shows that it was deleted.
            return Ok(Removal::Begun);
        };
        let Err(error) = self.api.finish(cx, &job).await else { return Ok(Removal::Done) };
        // A job also fails on a pool that someone else has just deleted.
        if error.find::<JobFailed>().is_some()
            && let Ok(None) = self.get(&live.id, cx).await
        {
            return Ok(Removal::Done);
        }
        Err(error)
    }
}
