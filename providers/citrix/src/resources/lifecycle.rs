//! Create, read, update, delete and import, for every platform.

use std::time::Duration;

use interlock::{
    Backoff, Computed, Config, Cx, Error, Identified, Operation, Plan, Resource, Result, ResultExt,
    Warning,
};
use interlock_http::Method;
use serde_json::Value;

use super::{Common, Platform, Pool, Timeouts, azure, daas, minutes};
use crate::Citrix;
use crate::api::{Api, Hypervisor, Job, JobFailed, LivePool, Lookup};

/// Private state: the job of a create whose end was not seen.
const UNFINISHED_JOB: &str = "unfinished_job";
/// How long the look for a new pool may take. It ignores Ctrl-C.
const LAST_LOOK: Duration = Duration::from_secs(30);
const PREVIEW_POLLS: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));

/// A connection in trouble is the likeliest cause of any failure on it.
fn with_fault(error: Error, connection: &Hypervisor) -> Error {
    match (connection.fault.state.as_str(), connection.fault.reason.as_str()) {
        ("" | "None", _) => error,
        (state, "") => error.hint(format!("Connection {:?} is in state {state}.", connection.name)),
        (state, reason) => {
            error.hint(format!("Connection {:?} is in state {state}: {reason}", connection.name))
        }
    }
}

impl<P: Platform> Pool<P> {
    pub(super) fn absorb(&mut self, live: &LivePool) {
        self.common.id.set(&live.id);
        self.common.name.clone_from(&live.name);
        self.platform.absorb(live);
    }

    /// Whether `live` is what this asks for, spelling apart.
    fn is_met_by(&self, live: &LivePool) -> bool {
        // State holds null for what an unfinished create never learnt, and that asks for nothing.
        let mut wanted = self.clone();
        wanted.common.id.set(&live.id);
        wanted.platform.complete(live);
        let mut served = wanted.clone();
        served.absorb(live);
        interlock::fulfils(&served, &wanted)
    }

    async fn body(
        &self,
        prior: Option<&Self>,
        api: &Api,
        connection: &Hypervisor,
        cx: &Cx,
    ) -> Result<Value> {
        let lookup = Lookup::new(api, connection, cx);
        let mut body = self.platform.body(prior.map(|prior| &prior.platform), &lookup).await?;
        body.insert("Name".to_owned(), self.common.name.as_str().into());
        body.insert("ConnectionType".to_owned(), connection.connection_type.as_str().into());
        Ok(body.into())
    }

    pub(super) async fn connection(
        &self,
        api: &Api,
        cx: &Cx,
    ) -> Result<std::sync::Arc<Hypervisor>> {
        let connection =
            api.hypervisor(cx, &self.common.hypervisor).await.at(Common::ATTR.hypervisor)?;
        if !P::serves(&connection) {
            let Hypervisor { name, connection_type, plugin_id, .. } = &*connection;
            let error = Error::new(format!(
                "Connection {name:?} is of type {connection_type} ({plugin_id})"
            ));
            let cure = format!(
                "{} needs {}; use the pool type of its platform.",
                P::TYPE_NAME,
                P::CONNECTIONS.join(" or ")
            );
            return Err(error.hint(cure).at(Common::ATTR.hypervisor));
        }
        Ok(connection)
    }

    /// The pool that a create without an answer made: one of that name, and as it was asked for.
    async fn made(&self, api: &Api, cx: &Cx) -> Result<Option<LivePool>> {
        Ok(api
            .pool(cx, &self.common.hypervisor, &self.common.name)
            .await?
            .filter(|live| self.is_met_by(live)))
    }

    /// From the request on, the pool is in state, by name if need be, unless it is known not to exist.
    async fn make(mut self, api: &Api, connection: &Hypervisor, cx: &Cx) -> Result<Self> {
        let body = self.body(None, api, connection, cx).await?;
        let Common { name, hypervisor, .. } = self.common.clone();
        let _name = cx.lock(("pool name", name.to_lowercase())).await?;
        // Finding the name later proves the pool ours only if it was free now.
        if let Some(other) = api.pool(cx, &hypervisor, &name).await? {
            let cure = format!("Choose another name, or import it with the ID {}.", other.id);
            return Err(Error::new(format!("A pool called {name:?} already exists"))
                .hint(cure)
                .at(Common::ATTR.name));
        }

        let is_made = async |finishing: Cx| {
            cx.checkpoint(&self);
            Ok(self.made(api, &finishing).await?.is_some())
        };
        let started = api.start(cx, Method::POST, (&hypervisor, None), Some(&body), is_made).await;
        let reply_was_lost = cx.has_checkpoint();
        let finished = match started {
            Err(refusal) if !reply_was_lost => return Err(refusal),
            Ok(Some(job)) => {
                cx.checkpoint(&self);
                cx.set_private(UNFINISHED_JOB, &job)?;
                api.finish(cx, &job).await
            }
            other => other.map(drop).inspect(|()| cx.checkpoint(&self)),
        };

        let found = api.pool(&cx.uninterrupted(LAST_LOOK), &hypervisor, &name).await;
        let failure = match (finished, found) {
            // After a lost reply, the second request fails on the name that the first took.
            (finished, Ok(Some(live))) if finished.is_ok() || self.is_met_by(&live) => {
                self.common.id.set(&live.id);
                self.platform.complete(&live);
                cx.checkpoint(&self);
                cx.set_private(UNFINISHED_JOB, &None::<Job>)?;
                match finished {
                    Err(error) if error.find::<JobFailed>().is_some() && !reply_was_lost => error,
                    _ => return Ok(self),
                }
            }
            (Err(error), Ok(other))
                if other.is_some() || (error.find::<JobFailed>().is_some() && !reply_was_lost) =>
            {
                cx.forget_checkpoint();
                return Err(error);
            }
            (Err(error), _) | (Ok(()), Err(error)) => error,
            (Ok(()), Ok(_)) => {
                Error::new("The service finished the job, but does not show the pool yet")
            }
        };
        Err(failure.hint(
            "The pool is in state as tainted, and the next apply replaces it if it exists. To keep it \
             instead, run `untaint` on it.",
        ))
    }

    /// The pool at the service. Without an id, its create may still be running.
    async fn live(&self, api: &Api, cx: &Cx) -> Result<Option<LivePool>> {
        if let Computed::Known(id) = &self.common.id {
            return api.pool(cx, &self.common.hypervisor, id).await;
        }
        if let Some(job) = cx.private::<Job>(UNFINISHED_JOB)
            && let Err(error) = api.wait_for(cx, &job).await
        {
            // How it ended does not matter, only whether the pool is there.
            cx.check()?;
            tracing::debug!("The earlier create did not complete: {error}");
        }
        self.made(api, cx).await
    }

    async fn change(
        &self,
        prior: &Self,
        api: &Api,
        connection: &Hypervisor,
        cx: &Cx,
    ) -> Result<()> {
        let (hypervisor, id) = (&self.common.hypervisor, self.common.id.get()?);
        let body = self.body(Some(prior), api, connection, cx).await?;
        let is_changed = async |cx: Cx| {
            let live = api.pool(&cx, hypervisor, id).await?;
            Ok(live.is_some_and(|live| self.is_met_by(&live) && !prior.is_met_by(&live)))
        };
        match api.start(cx, Method::PATCH, (hypervisor, Some(id)), Some(&body), is_changed).await? {
            Some(job) => api.finish(cx, &job).await,
            None => Ok(()),
        }
    }

    async fn remove(&self, id: &str, api: &Api, cx: &Cx) -> Result<()> {
        let hypervisor = &self.common.hypervisor;
        // Azure holds on to a pool until the images of its catalogs are gone.
        if self.platform.connection_type() == azure::CONNECTION {
            let mut wait = cx.waiter(Duration::MAX).paced(PREVIEW_POLLS);
            let mut last = None;
            while let Some(blockers) =
                api.delete_blockers(cx, hypervisor, id).await.map_err(|error| {
                    last.iter().fold(error, |error, blockers| {
                        error.hint(format!("Last status: {blockers}"))
                    })
                })?
            {
                wait.again(&blockers)
                    .await
                    .hint("Remove what uses the pool, or raise `timeout.delete`.")?;
                last = Some(blockers);
            }
        }
        let is_gone = async |cx: Cx| Ok(api.pool(&cx, hypervisor, id).await?.is_none());
        match api.start(cx, Method::DELETE, (hypervisor, Some(id)), None, is_gone).await? {
            Some(job) => api.finish(cx, &job).await,
            // With no job to follow, only the pool's absence shows that it was deleted.
            None => {
                let mut wait = cx.waiter(Duration::MAX);
                while !is_gone(cx.clone()).await? {
                    wait.again("the service still has the pool").await?;
                }
                Ok(())
            }
        }
    }
}

impl<P: Platform> Resource for Pool<P> {
    type Provider = Citrix;
    const TYPE_NAME: &str = P::TYPE_NAME;
    const MOVED_FROM: &[&str] = P::MOVED_FROM;

    fn moved(_from: &str, _version: u32, state: &mut interlock::Value) -> Result<()> {
        daas::move_state(state, P::CONNECTIONS)
    }

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        P::validate(&config.part::<P>())
    }

    async fn plan(plan: &mut Plan<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        P::plan(plan, citrix.api()?, cx).await
    }

    async fn create(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let api = citrix.api()?;
        let connection = self.connection(api, cx).await?;
        self.make(api, &connection, cx).await.map_err(|error| with_fault(error, &connection))
    }

    async fn read(mut self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = self.live(citrix.api()?, cx).await? else {
            cx.warn(Warning::new(format!(
                "Pool {:?} does not exist and is removed from state",
                self.common.name
            )));
            return Ok(None);
        };
        self.absorb(&live);
        Ok(Some(self))
    }

    async fn update(self, prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        if self.common.name == prior.common.name
            && self.platform.to_object() == prior.platform.to_object()
        {
            return Ok(self);
        }
        let api = citrix.api()?;
        let connection = self.connection(api, cx).await?;
        self.change(&prior, api, &connection, cx)
            .await
            .map_err(|error| with_fault(error, &connection))?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let api = citrix.api()?;
        let id = match self.common.id.known() {
            Some(id) => Some(id.clone()),
            None => self.live(api, cx).await?.map(|live| live.id),
        };
        let Some(id) = id else { return Ok(()) };
        match self.remove(&id, api, cx).await {
            // A job also fails on a pool that someone else has just deleted.
            Err(error) if error.find::<JobFailed>().is_some() => {
                if matches!(api.pool(cx, &self.common.hypervisor, &id).await, Ok(None)) {
                    return Ok(());
                }
                let connection = api.hypervisor(cx, &self.common.hypervisor).await;
                Err(connection
                    .iter()
                    .fold(error, |error, connection| with_fault(error, connection)))
            }
            removed => removed,
        }
    }

    async fn import(id: &str, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        Self::locate(id.parse()?, citrix, cx).await
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        let limits = self.common.timeout.as_ref().unwrap_or(&Timeouts::USUAL);
        minutes(match operation {
            Operation::Create => limits.create,
            Operation::Update => limits.update,
            Operation::Delete => limits.delete,
            // Long enough for a dormant site to wake.
            Operation::Read => 25.0,
        })
    }
}
