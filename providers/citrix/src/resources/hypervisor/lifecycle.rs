//! The resource that every platform's connection is.

use std::time::Duration;

use interlock::wait::{Backoff, Interruption};
use interlock::{
    Config, Cx, Error, Identified, Listed, Name, NoFilter, Operation, Plan, Resource, Result,
    ResultExt, Results, Step, Value, Warning, bail,
};

use super::requests::THUMBPRINTS;
use super::{Common, Hypervisor, Platform, aws, daas, properties};
use crate::Citrix;
use crate::api::{Api, Collection, LiveObject};
use crate::resources::member::{self, Member, RemoteMember};
use crate::resources::timeouts::Timeouts;
use crate::resources::{Identity, creation, payload};

const HYPERVISORS: Collection = Collection::Hypervisors;
/// How long a new connection may stay `Initializing`.
const INITIALIZING_LIMIT: Duration = Duration::from_secs(150);
/// The service's words for a plugin that is missing. On AWS that is often transient.
const PLUGIN_MISSING: &str = "not installed or not supported";
const PLUGIN_RETRY_LIMIT: Duration = Duration::from_secs(180);
const PLUGIN_RETRIES: Backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(30));

impl<P: Platform> Hypervisor<P> {
    /// Creates the connection. Each attempt first checks that the name is free.
    async fn create_with_retries(&self, api: &Api, cx: &Cx) -> Result<LiveObject> {
        // The retries end well before the deadline, so that the last attempt can finish.
        let limit = cx.time_left().map_or(Duration::MAX, |left| left / 2).min(PLUGIN_RETRY_LIMIT);
        let mut retrier = cx.retrier(limit).paced(PLUGIN_RETRIES);
        loop {
            let mut failure = match cx.create_once(&RemoteMember::new(api, self)).await {
                Ok(created) => return Ok(created.live),
                // The connection may exist, so this is no time for another attempt.
                Err(failure) if cx.has_checkpoint() => return Err(failure),
                Err(failure) => failure,
            };
            let is_transient = self.platform.connection_type() == aws::CONNECTION_TYPE
                && Api::service_says(&failure, PLUGIN_MISSING);
            if !is_transient {
                return Err(self.blame_missing_zone(failure, api, cx).await);
            }
            let problem = api.plugin_problem(cx, &self.common.zone, aws::CONNECTION_TYPE).await;
            if let Ok(Some(reason)) = problem {
                failure = failure.context(format!("The AWS plugin is unavailable: {reason}"));
            }
            retrier.after(failure).await?;
        }
    }

    /// The service does not say which object is missing when the zone is.
    async fn blame_missing_zone(&self, failure: Error, api: &Api, cx: &Cx) -> Error {
        let zone = &self.common.zone;
        match api.member(cx, Collection::Zones, zone).await {
            Ok(None) => failure.context(format!("There is no zone {zone}")).at(Common::ATTR.zone),
            Ok(Some(_)) | Err(_) => failure,
        }
    }

    /// Fails unless the service has taken the new thumbprints, which not every site may do.
    async fn confirm_thumbprints(&self, api: &Api, cx: &Cx) -> Result<()> {
        let live = api.existing_member(cx, HYPERVISORS, self.common.id.get()?).await?;
        let served = self.refreshed(&live)?;
        if served.thumbprints() == self.thumbprints() {
            return Ok(());
        }
        cx.checkpoint(&served);
        Err(Error::new("The service kept the connection's old thumbprints")
            .hint("Change them in the console, or replace the connection with -replace.")
            .at(Step::Attribute("ssl_thumbprints")))
    }

    fn thumbprints(&self) -> Option<serde_json::Value> {
        payload::members(&self.platform).remove(THUMBPRINTS)
    }
}

/// Waits while a new connection is `Initializing`, and warns if it is unhealthy after that.
async fn await_initialization(mut live: LiveObject, api: &Api, cx: &Cx) -> Result<()> {
    let mut waiter = cx.waiter(INITIALIZING_LIMIT);
    while live.fault.state == "Initializing" {
        waiter.again(format!("the connection is in state {}", live.fault)).await?;
        match waiter.poll(|| api.member(cx, HYPERVISORS, &live.id)).await? {
            Some(newer) => live = newer,
            None => bail!("Connection {:?} was deleted while it was initializing", live.name),
        }
    }
    if !live.fault.is_healthy() {
        cx.warn(Warning::new(format!("Connection {:?} is in state {}", live.name, live.fault)));
    }
    Ok(())
}

impl<P: Platform> Resource for Hypervisor<P> {
    type Provider = Citrix;
    const TYPE_NAME: &str = P::TYPE_NAME;
    const MOVED_FROM: &[&str] = P::MOVED_FROM;

    fn moved(_from: &str, _version: u32, state: &mut Value) -> Result<()> {
        daas::move_state(state, P::CONNECTION_TYPES)
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        let name = values.part::<Common>().get(Common::ATTR.name).known()?;
        Some(member::name(HYPERVISORS, &name))
    }

    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        if plan.has_changes() {
            P::check_credentials(&plan.config().part::<P>())?;
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let api = citrix.api()?;
        if plan.has_changes() {
            P::check_site(&plan.config().part::<P>(), api, cx).await?;
        }
        if plan.is_create()
            && let Some(name) = plan.values().part::<Common>().get(Common::ATTR.name).known()
        {
            let named = Self { common: Common { name, ..Common::default() }, ..Self::default() };
            member::check_name(&named, api, cx).await.at(Common::ATTR.name)?;
        }
        Ok(())
    }

    async fn create(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let api = citrix.api()?;
        let with_hint = |error| creation::with_taint_hint(error, cx);
        let live = self.create_with_retries(api, cx).await.map_err(with_hint)?;
        let created = self.completed(&live);
        cx.checkpoint(&created);
        await_initialization(live, api, cx).await.map_err(with_hint)?;
        Ok(created)
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = member::read(&self, citrix.api()?, cx).await? else { return Ok(None) };
        if properties::are_unreadable::<P>(&live) {
            let summary = format!("The custom properties of {:?} are not JSON", live.name);
            cx.warn(Warning::new(summary).hint("Their arguments are read as their defaults."));
        }
        self.refreshed(&live).map(Some)
    }

    async fn update(self, prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let api = citrix.api()?;
        cx.update_held(&RemoteMember::for_update(api, &prior, &self)).await?;
        if self.thumbprints() != prior.thumbprints() {
            self.confirm_thumbprints(api, cx).await?;
        }
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let api = citrix.api()?;
        let Err(failure) = cx.delete_held(&RemoteMember::new(api, &self)).await else {
            return Ok(());
        };
        if failure.find::<Interruption>().is_none()
            && let Some(id) = self.id()
            && let Ok(Some(blockers)) = api.delete_blockers(cx, &["hypervisors", id]).await
        {
            return Err(failure.hint(format!("The connection is in use{blockers}.")));
        }
        Err(failure)
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(self.common.timeout.as_ref(), operation)
    }
}

impl<P: Platform> Identified for Hypervisor<P> {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{id}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.common.id.known()?.clone() })
    }

    async fn locate(Identity { id }: Identity, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let live = citrix.api()?.existing_member(cx, HYPERVISORS, &id).await?;
        let mut imported = Self::default().refreshed(&live)?;
        imported.platform.complete_import(&live);
        Ok(imported)
    }
}

impl<P: Platform> Listed for Hypervisor<P> {
    type Filter = NoFilter;

    async fn list(_: NoFilter, citrix: &Citrix, found: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let mut connections = citrix.api()?.members(cx, HYPERVISORS).await?;
        connections.retain(P::serves);
        found.extend(connections.into_iter().map(|live| Identity { id: live.id }).collect()).await
    }
}
