//! The resource that every platform is.

use std::sync::Arc;
use std::time::Duration;

use interlock::{Config, Cx, Error, Name, Operation, Plan, Resource, Result, ResultExt, Warning};

use super::remote::RemotePool;
use super::{Common, Platform, Pool, Timeouts, daas};
use crate::Citrix;
use crate::api::{Api, Hypervisor, JobFailed, LivePool};
use crate::resources::creation;
use crate::resources::timeouts::{READ_MINUTES, minutes};

/// An unhealthy connection is the likeliest cause of any failure on it.
fn with_fault(error: Error, connection: &Hypervisor) -> Error {
    if connection.fault.is_healthy() {
        return error;
    }
    error.hint(format!("Connection {:?} is in state {}", connection.name, connection.fault))
}

impl<P: Platform> Pool<P> {
    /// Takes the values that `live` has.
    pub(super) fn refresh_from(&mut self, live: &LivePool) {
        self.common.id.set(&live.id);
        self.common.name.clone_from(&live.name);
        self.platform.refresh_from(live);
    }

    /// Whether `live` has these settings, apart from their spelling.
    pub(super) fn matches(&self, live: &LivePool) -> bool {
        // An unfinished create leaves computed values null, and those match any served value.
        let mut wanted = self.clone();
        wanted.common.id.set(&live.id);
        wanted.platform.complete(live);
        let mut served = wanted.clone();
        served.refresh_from(live);
        interlock::schema::fulfils(&served, &wanted)
    }

    pub(super) async fn connection(&self, api: &Api, cx: &Cx) -> Result<Arc<Hypervisor>> {
        let connection =
            api.hypervisor(cx, &self.common.hypervisor).await.at(Common::ATTR.hypervisor)?;
        if !P::serves(&connection) {
            let Hypervisor { name, connection_type, plugin_id, .. } = &*connection;
            let error = Error::new(format!(
                "Connection {name:?} is of type {connection_type} ({plugin_id})"
            ));
            let hint = format!(
                "{} needs {}; use the pool type of its platform.",
                P::TYPE_NAME,
                P::CONNECTIONS.join(" or ")
            );
            return Err(error.hint(hint).at(Common::ATTR.hypervisor));
        }
        Ok(connection)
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

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(super::remote::name(&values.part::<Common>().get(Common::ATTR.name).known()?))
    }

    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        plan.with_part(P::plan_offline)
    }

    async fn plan(plan: &mut Plan<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        P::plan(plan, citrix.api()?, cx).await?;
        let common = plan.values().part::<Common>();
        if plan.is_create()
            && let Some(name) = common.get(Common::ATTR.name).known()
            && let Some(hypervisor) = common.get(Common::ATTR.hypervisor).known()
        {
            let named = Self {
                common: Common { name, hypervisor, ..Common::default() },
                ..Self::default()
            };
            cx.check_name(&RemotePool::new(citrix.api()?, &named)).await.at(Common::ATTR.name)?;
        }
        Ok(())
    }

    async fn create(mut self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let api = citrix.api()?;
        let connection = self.connection(api, cx).await?;
        let created = match cx.create_once(&RemotePool::new(api, &self)).await {
            Ok(created) => created,
            Err(error) => {
                return Err(creation::with_taint_hint(with_fault(error, &connection), cx));
            }
        };
        self.common.id.set(&created.live.id);
        self.platform.complete(&created.live);
        Ok(self)
    }

    async fn read(mut self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = cx.read_held(&RemotePool::new(citrix.api()?, &self)).await? else {
            cx.warn(Warning::new(format!(
                "Pool {:?} does not exist and is removed from state",
                self.common.name
            )));
            return Ok(None);
        };
        self.refresh_from(&live);
        Ok(Some(self))
    }

    async fn update(self, prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        // A change to `timeout` alone needs no request.
        if self.common.name == prior.common.name
            && self.platform.to_object() == prior.platform.to_object()
        {
            return Ok(self);
        }
        let api = citrix.api()?;
        let connection = self.connection(api, cx).await?;
        cx.update_held(&RemotePool::for_update(api, &prior, &self))
            .await
            .map_err(|error| with_fault(error, &connection))?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let api = citrix.api()?;
        let Err(error) = cx.delete_held(&RemotePool::new(api, &self)).await else { return Ok(()) };
        if error.find::<JobFailed>().is_some()
            && let Ok(connection) = api.hypervisor(cx, &self.common.hypervisor).await
        {
            return Err(with_fault(error, &connection));
        }
        Err(error)
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        let limits = self.common.timeout.as_ref().unwrap_or(&Timeouts::USUAL);
        minutes(match operation {
            Operation::Create => limits.create,
            Operation::Update => limits.update,
            Operation::Delete => limits.delete,
            Operation::Read => READ_MINUTES,
        })
    }
}
