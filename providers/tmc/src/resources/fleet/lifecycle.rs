//! Create, read, update, delete, import and list, for every [`Kind`].

use std::time::Duration;

use interlock::mapping::{from_json_with_zeros, overlay};
use interlock::schema::fulfils;
use interlock::{
    Computed, Config, Cx, DataSource, Identified, Listed, Model, Name, Plan, Resource, Result,
    ResultExt, Results, Warning,
};
use serde_json::Value;

use super::Kind;
use crate::Tmc;
use crate::api::{Api, Object, Role, is_failed_precondition, retry_if};
use crate::meta::Meta;

/// How long a create waits for TMC to choose its part of the address.
const RESOLVE_LIMIT: Duration = Duration::from_secs(5 * 60);
/// How long a plan waits for the same.
const PREVIEW_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Default, Model)]
pub(super) struct Common {
    /// Its unique id.
    #[tf(stable, api = "meta.uid")]
    id: Computed<String>,
    /// Its labels, annotations and description.
    #[tf(block)]
    meta: Computed<Meta>,
}

// The resource. It has no doc comment, so that the kind's describes it.
#[derive(Clone, Default, Model)]
pub(super) struct Managed<K: Kind> {
    #[tf(flatten)]
    pub kind: K,
    #[tf(flatten)]
    pub common: Common,
}

impl<K: Kind> Managed<K> {
    fn new(kind: K) -> Self {
        Self { kind, common: Common::default() }
    }

    fn at<'a>(&'a self, api: &'a Api) -> Object<'a> {
        let object = Object::new(api, self.kind.address(), self.kind.name(), Role::Whole);
        object.known_as(self.common.id.known()).refusing_twins()
    }

    fn write(&self, prior: Option<&Self>, live: &mut Value) {
        self.kind.write(prior.map(|prior| &prior.kind), live);
        overlay(live, prior.map(|prior| &prior.common), &self.common);
    }

    /// Everything as TMC has it, for an import or a data source.
    pub async fn look_up(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        self.kind = self.kind.resolved(tmc, cx).await?;
        let live = tmc.api.existing(cx, &self.kind.address()).await?;
        self.decode(&live, cx)
    }

    fn decode(&self, live: &Value, cx: &Cx) -> Result<Self> {
        let mut decoded: Self = from_json_with_zeros(live, Some(self))?;
        decoded.kind.read_status(&live["status"], cx)?;
        Ok(decoded)
    }

    fn with_stored_values(mut self, state: &Self) -> Self {
        self.kind.keep_stored_values(&state.kind);
        if !K::IS_UPDATABLE {
            Meta::keep_settings(&mut self.common.meta, &state.common.meta);
        }
        self
    }

    /// The next state of this resource.
    fn refreshed(&self, live: &Value, cx: &Cx) -> Result<Self> {
        Ok(self.decode(live, cx)?.with_stored_values(self))
    }

    async fn finish_write(&self, live: &Value, api: &Api, cx: &Cx) -> Result<Self> {
        let written = self.refreshed(live, cx)?;
        cx.checkpoint(&written);
        match self.kind.after_write(live, api, cx).await? {
            Some(live) => self.refreshed(&live, cx),
            None => Ok(written),
        }
    }
}

impl<K: Kind> Resource for Managed<K> {
    type Provider = Tmc;
    const TYPE_NAME: &str = K::TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(K::named_by(&values.part::<K>())?.name())
    }

    fn plan_offline(plan: &mut Plan<Self>, cx: &Cx) -> Result<()> {
        let is_update = !plan.is_create() && !plan.replaces();
        if !K::IS_UPDATABLE && is_update && plan.changes(Common::ATTR.meta) {
            let warning = Warning::new("TMC keeps the old labels, annotations and description")
                .hint("It cannot update this object, so the new values are only stored in state.");
            cx.warn(warning.at(Common::ATTR.meta));
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, tmc: &Tmc, cx: &Cx) -> Result<()> {
        if !plan.is_create() {
            return Ok(());
        }
        let Some(kind) = K::named_by(&plan.values().part::<K>()) else { return Ok(()) };
        match kind.resolved(tmc, &cx.with_timeout(PREVIEW_LIMIT)).await {
            Ok(kind) => cx.check_name(&Self::new(kind).at(&tmc.api)).await,
            // The same apply may create the cluster, so the check is left to the create.
            Err(_) => cx.check(),
        }
    }

    async fn create(mut self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        self.kind = cx.waiter(RESOLVE_LIMIT).poll(|| self.kind.clone().resolved(tmc, cx)).await?;
        let edit = |live: &mut Value| self.write(None, live);
        let checkpoint = || {
            if K::MAY_BE_TAINTED {
                cx.checkpoint(&self);
            }
        };
        let object = self.at(&tmc.api).edited(&edit).checkpointed(&checkpoint);
        let created = cx.create_once(&object).await?;
        self.finish_write(&created.live, &tmc.api, cx).await
    }

    async fn read(mut self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        self.kind = self.kind.resolved(tmc, cx).await?;
        let Some(live) = cx.read_held(&self.at(&tmc.api)).await? else { return Ok(None) };
        Ok(Some(self.refreshed(&live, cx)?))
    }

    async fn update(self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let without_a_call = prior.clone().with_stored_values(&self);
        if fulfils(&without_a_call, &self) {
            return Ok(without_a_call);
        }
        let edit = |live: &mut Value| self.write(Some(&prior), live);
        let live = cx.update_held(&prior.at(&tmc.api).edited(&edit)).await?;
        self.finish_write(&live, &tmc.api, cx).await
    }

    async fn delete(mut self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        self.kind = self.kind.resolved(tmc, cx).await?;
        let object = self.at(&tmc.api);
        if K::IN_USE_LIMIT.is_zero() {
            cx.begin_delete(&object).await?;
        } else {
            let delete = || cx.begin_delete(&object);
            retry_if(cx, K::IN_USE_LIMIT, is_failed_precondition, delete)
                .await
                .context(format!("{} cannot be deleted", self.kind.name()))?;
        }
        Ok(())
    }
}

impl<K: Kind> Identified for Managed<K> {
    type Identity = K::Identity;
    const IMPORT_ID: &[&str] = K::IMPORT_ID;

    fn identity(&self) -> Option<K::Identity> {
        Some(self.kind.identity())
    }

    async fn locate(identity: K::Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        Self::new(K::from_identity(identity)?).look_up(tmc, cx).await
    }
}

impl<K: Kind> Listed for Managed<K> {
    type Filter = K::Filter;

    async fn list(filter: K::Filter, tmc: &Tmc, found: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        found.extend(K::list(filter, tmc, cx).await?).await
    }
}

impl<K: Kind> DataSource for Managed<K> {
    type Provider = Tmc;
    const TYPE_NAME: &str = K::TYPE_NAME;

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        self.look_up(tmc, cx).await
    }
}
