//! The thin generic layer between dynamic values and a typed [`Resource`].

use std::any::TypeId;
use std::marker::PhantomData;

use interlock_core::codec::json;
use interlock_core::plan::{self, Mode, Planned};

use super::catalog::{Reply, Shape};
use crate::cx::Abandon;
use crate::redaction::Redaction;
use crate::resource::DEFAULT_TIMEOUT;
use crate::{Config, Cx, Error, Name, Operation, Plan, Resource, Result, ResultExt, Value, bail};

/// A resource type with its model erased.
pub trait AnyResource<P>: Send + Sync {
    fn shape(&self) -> &Shape;
    fn version(&self) -> u32;
    fn mode(&self) -> Mode;
    fn redaction(&self) -> Option<Redaction>;
    fn has_update(&self) -> bool;
    fn departs_from_plan(&self) -> bool;
    fn validate(&self, config: Value, cx: &Cx) -> Result<()>;
    fn name(&self, values: &Value) -> Option<Name>;
    fn migrate(&self, version: u32, state: &mut Value) -> Result<()>;
    /// Rewrites the state of another type, or says why it cannot be this one.
    fn moved(&self, from: &str, version: u32, state: &mut Value) -> Result<()>;
    /// There is no provider while its settings are unknown.
    fn refine<'a>(&self, draft: Draft, provider: Option<&'a P>, cx: &'a Cx) -> Reply<'a, Planned>;
    fn plan_destroy(&self, state: Value, provider: &P, cx: &Cx) -> Result<()>;
    /// Returns null if the object is gone.
    fn read<'a>(&self, state: &'a Value, provider: &'a P, cx: &'a Cx) -> Reply<'a, Value>;
    /// A null `prior` is a create, and a null `planned` a delete.
    fn apply<'a>(
        &self,
        prior: &'a Value,
        planned: &'a Value,
        provider: &'a P,
        cx: &'a Cx,
    ) -> Reply<'a, Value>;
    fn import<'a>(&self, id: &'a str, provider: &'a P, cx: &'a Cx) -> Reply<'a, Value>;
}

/// The SDK's plan, before the resource's hook.
pub struct Draft {
    pub config: Value,
    pub prior: Value,
    pub planned: Planned,
}

impl<P> dyn AnyResource<P> + '_ {
    /// `prior` is the state as the CLI holds it.
    pub fn draft(&self, prior: &Value, mut config: Value) -> Draft {
        // `ignore_changes` and generated configuration both hand the redacted text back.
        if let Some(redaction) = self.redaction()
            && let Some(redacted) = redaction.of(prior)
        {
            let respelled = plan::respell(self.shape().ty(), prior, config.clone(), self.mode());
            if respelled.get(redaction.shown).as_str() == Some(redacted.shown) {
                config.insert(redaction.shown, redacted.full.into());
                config.insert(redaction.stored, Value::Null);
            }
        }
        let prior = self.unredacted(prior);
        let planned = plan::plan(self.shape().ty(), &prior, &config, self.mode());
        Draft { config, prior, planned }
    }

    /// Brings stored state to the current schema.
    pub fn upgrade(&self, version: i64, stored: &[u8]) -> Result<Value> {
        self.fit(self.migrated(version, stored)?)
    }

    /// Stored state at the current version, with whatever attributes it has.
    pub fn migrated(&self, version: i64, stored: &[u8]) -> Result<Value> {
        let current = self.version();
        let Some(version) = u32::try_from(version).ok().filter(|version| *version <= current)
        else {
            bail!(
                "The state has schema version {version}, and this provider knows only up to \
                 {current}; upgrade the provider"
            );
        };
        if stored.is_empty() {
            bail!(
                "The state is from before Terraform 0.12; refresh it once with its original \
                 provider"
            );
        }
        let mut state = json::parse(stored).context("The stored state is not JSON")?;
        if version < current {
            self.migrate(version, &mut state)?;
        }
        Ok(state)
    }

    /// Turns the stored state of type `from` into this type's.
    pub fn take_over(&self, from: &str, version: i64, stored: &[u8]) -> Result<Value> {
        let mut state = json::parse(stored).context("The stored state is not JSON")?;
        self.moved(from, version.try_into()?, &mut state)?;
        self.fit(state)
    }

    pub fn fit(&self, state: Value) -> Result<Value> {
        let ty = self.shape().ty();
        let mut state =
            json::conform(ty, state).context("The stored state does not fit the schema")?;
        plan::fill_defaults(ty, &mut state);
        Ok(self.redacted(self.unredacted(&state), &state))
    }

    /// A state or plan from the CLI, as provider code sees it.
    pub fn unredacted(&self, state: &Value) -> Value {
        let mut state = state.clone();
        if let Some(redaction) = self.redaction() {
            redaction.restore(&mut state);
        }
        state
    }

    /// A state or plan for the CLI, which last saw `prior`.
    pub fn redacted(&self, mut state: Value, prior: &Value) -> Value {
        if let Some(redaction) = self.redaction() {
            redaction.apply(&mut state, prior);
        }
        state
    }

    /// Whether the CLI must tolerate a plan that departs from the configuration.
    pub fn needs_legacy_rules(&self, planned: &Value) -> bool {
        let is_redacted = self.redaction().is_some_and(|redaction| redaction.affects(planned));
        is_redacted || self.mode() == Mode::Legacy
    }

    pub fn normalize(&self, old: &Value, new: Value, cx: &Cx) -> Value {
        self.shape().normalize(old, new, self.mode(), cx)
    }
}

pub struct TypedResource<R>(Shape, PhantomData<fn() -> R>);

impl<R: Resource> TypedResource<R> {
    pub fn new() -> Self {
        Self(Shape::new(R::schema), PhantomData)
    }
}

fn from_state<R: Resource>(state: &Value) -> Result<R> {
    R::from_object(state).map_err(|error| {
        let summary = format!("The state has an unusable `{}`", error.path());
        error.context(summary).hint("Remove the resource with `state rm`, then import it.")
    })
}

impl<R: Resource> AnyResource<R::Provider> for TypedResource<R> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn version(&self) -> u32 {
        R::VERSION
    }

    fn mode(&self) -> Mode {
        if R::LEGACY { Mode::Legacy } else { Mode::Strict }
    }

    fn redaction(&self) -> Option<Redaction> {
        R::REDACTION
    }

    fn has_update(&self) -> bool {
        crate::resource::has_update::<R>()
    }

    fn departs_from_plan(&self) -> bool {
        R::DEPARTS_FROM_PLAN
    }

    fn validate(&self, config: Value, cx: &Cx) -> Result<()> {
        R::validate(&Config::new(config), cx)
    }

    fn name(&self, values: &Value) -> Option<Name> {
        if values.is_null() { None } else { R::name(&Config::new(values.clone())) }
    }

    fn migrate(&self, version: u32, state: &mut Value) -> Result<()> {
        R::upgrade(version, state)
    }

    fn moved(&self, from: &str, version: u32, state: &mut Value) -> Result<()> {
        if !R::MOVED_FROM.contains(&from) {
            let sources = if R::MOVED_FROM.is_empty() {
                "no other type".to_owned()
            } else {
                R::MOVED_FROM.join(", ")
            };
            let error = Error::new(format!("{from} cannot be moved to {}", R::TYPE_NAME));
            return Err(error.hint(format!(
                "It takes state from {sources}. Use `removed` and `import` blocks instead."
            )));
        }
        R::moved(from, version, state)
    }

    fn refine<'a>(
        &self,
        draft: Draft,
        provider: Option<&'a R::Provider>,
        cx: &'a Cx,
    ) -> Reply<'a, Planned> {
        let mut plan = Plan::new(draft.config, draft.prior, draft.planned);
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            R::plan_offline(&mut plan, &cx)?;
            if let Some(provider) = provider {
                R::plan(&mut plan, provider, &cx).await?;
            }
            Ok(plan.planned)
        }))
    }

    fn plan_destroy(&self, state: Value, provider: &R::Provider, cx: &Cx) -> Result<()> {
        R::plan_destroy(&Config::new(state), provider, cx)
    }

    fn read<'a>(
        &self,
        state: &'a Value,
        provider: &'a R::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, Value> {
        Box::pin(async move {
            let resource: R = from_state(state)?;
            let limit = resource.timeout(Operation::Read);
            let read = async |cx| resource.read(provider, &cx).await;
            let found = cx.supervise(limit, Abandon::AnyTime, read).await?;
            Ok(found.map_or(Value::Null, |resource| resource.to_object()))
        })
    }

    fn apply<'a>(
        &self,
        prior: &'a Value,
        planned: &'a Value,
        provider: &'a R::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, Value> {
        cx.notes(|notes| notes.model = Some(TypeId::of::<R>()));
        Box::pin(async move {
            if planned.is_null() {
                let resource: R = from_state(prior)?;
                let limit = resource.timeout(Operation::Delete);
                let delete = async |cx| resource.delete(provider, &cx).await;
                return cx.supervise(limit, Abandon::AnyTime, delete).await.map(|()| Value::Null);
            }
            let resource = R::from_object(planned)?;
            let applied = if prior.is_null() {
                let limit = resource.timeout(Operation::Create);
                let create = async |cx| resource.create(provider, &cx).await;
                cx.supervise(limit, Abandon::AfterCheckpoint, create).await?
            } else {
                let limit = resource.timeout(Operation::Update);
                let prior = from_state(prior)?;
                let update = async |cx| resource.update(prior, provider, &cx).await;
                cx.supervise(limit, Abandon::AnyTime, update).await?
            };
            Ok(applied.to_object())
        })
    }

    fn import<'a>(&self, id: &'a str, provider: &'a R::Provider, cx: &'a Cx) -> Reply<'a, Value> {
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            Ok(R::import(id, provider, &cx).await?.to_object())
        }))
    }
}
