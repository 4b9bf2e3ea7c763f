//! The resource that every platform is.

use std::time::Duration;

use interlock::{Config, Cx, Error, Name, Operation, Plan, Resource, Result, ResultExt, Warning};

use super::remote::Site;
use super::{Common, Platform, Pool, Timeouts, daas, minutes};
use crate::Citrix;
use crate::api::{Api, Hypervisor, JobFailed, LivePool};

const HOW_TO_KEEP: &str = "The pool is in state as tainted, and the next apply replaces it if it \
                           exists. To keep it instead, run `untaint` on it.";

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
    pub(super) fn is_met_by(&self, live: &LivePool) -> bool {
        // State holds null for what an unfinished create never learnt, and that asks for nothing.
        let mut wanted = self.clone();
        wanted.common.id.set(&live.id);
        wanted.platform.complete(live);
        let mut served = wanted.clone();
        served.absorb(live);
        interlock::schema::fulfils(&served, &wanted)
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
            cx.check_name(&Site::holding(citrix.api()?, &named)).await.at(Common::ATTR.name)?;
        }
        Ok(())
    }

    async fn create(mut self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let api = citrix.api()?;
        let connection = self.connection(api, cx).await?;
        let created = cx.create_once(&Site::holding(api, &self)).await.map_err(|error| {
            let error = with_fault(error, &connection);
            if cx.has_checkpoint() { error.hint(HOW_TO_KEEP) } else { error }
        })?;
        self.common.id.set(&created.live.id);
        self.platform.complete(&created.live);
        Ok(self)
    }

    async fn read(mut self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = cx.read_held(&Site::holding(citrix.api()?, &self)).await? else {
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
        cx.update_held(&Site::holding(api, &prior).wanting(&self))
            .await
            .map_err(|error| with_fault(error, &connection))?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let api = citrix.api()?;
        match cx.delete_held(&Site::holding(api, &self)).await {
            Err(error) if error.find::<JobFailed>().is_some() => {
                match api.hypervisor(cx, &self.common.hypervisor).await {
                    Ok(connection) => Err(with_fault(error, &connection)),
                    Err(_) => Err(error),
                }
            }
            removed => removed,
        }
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
