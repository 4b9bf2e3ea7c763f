//! The types that a provider serves, behind `dyn`.

use std::collections::{BTreeMap, HashMap};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use interlock_core::codec::json;
use interlock_core::plan::{self, Mode};
use interlock_proto::tfplugin6::{
    ActionSchema, DynamicValue, ServerCapabilities, get_provider_schema,
};

use super::actions::{AnyAction, TypedAction};
use super::data_sources::{AnyDataSource, TypedDataSource};
use super::ephemerals::{AnyEphemeral, TypedEphemeral};
use super::functions::AnyFunction;
use super::identities::{AnyIdentity, TypedIdentity};
use super::lists::{AnyList, TypedList};
use super::resources::{AnyResource, TypedResource};
use super::{import_id, wire};
use crate::schema::{Schema, Type};
use crate::{
    Action, Cx, DataSource, Ephemeral, Error, Function, Identified, Listed, Model, Provider,
    Resource, Result, Value,
};

pub(super) type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// The types of provider `P`, which [`Provider::register`] fills in. The [crate's front page](crate)
/// has an example.
pub struct Catalog<P> {
    pub(super) resources: Types<dyn AnyResource<P>>,
    pub(super) identities: Types<dyn AnyIdentity<P>>,
    pub(super) data_sources: Types<dyn AnyDataSource<P>>,
    pub(super) ephemerals: Types<dyn AnyEphemeral<P>>,
    pub(super) lists: Types<dyn AnyList<P>>,
    pub(super) actions: Types<dyn AnyAction<P>>,
    pub(super) functions: Types<AnyFunction>,
    meta: Option<Shape>,
}

impl<P: Provider> Catalog<P> {
    pub(super) fn build() -> Self {
        let mut catalog = Self {
            resources: Types::new("resource type"),
            identities: Types::new("identity for"),
            data_sources: Types::new("data source"),
            ephemerals: Types::new("ephemeral resource type"),
            lists: Types::new("list resource"),
            actions: Types::new("action"),
            functions: Types::new("function"),
            meta: None,
        };
        P::register(&mut catalog);
        catalog
    }

    /// Serves resource type `R`.
    pub fn resource<R: Resource<Provider = P>>(&mut self) -> &mut Self {
        self.resources.add(R::TYPE_NAME, Arc::new(TypedResource::<R>::new()));
        self
    }

    /// Serves resource type `R` with its identity.
    pub fn identified<R: Identified<Provider = P>>(&mut self) -> &mut Self {
        self.identities.add(R::TYPE_NAME, Arc::new(TypedIdentity::<R>::new()));
        self.resource::<R>()
    }

    /// Serves resource type `R` with its identity, and lists its objects for `terraform query`.
    pub fn listed<R: Listed<Provider = P>>(&mut self) -> &mut Self {
        self.lists.add(R::TYPE_NAME, Arc::new(TypedList::<R>::new()));
        self.identified::<R>()
    }

    /// Serves action `A`.
    pub fn action<A: Action<Provider = P>>(&mut self) -> &mut Self {
        self.actions.add(A::TYPE_NAME, Arc::new(TypedAction::<A>::new()));
        self
    }

    /// Lets modules give an `M` in a `provider_meta` block. Calls get it from [`Cx::provider_meta`].
    pub fn provider_meta<M: Model>(&mut self) -> &mut Self {
        self.meta = Some(Shape::new(M::schema));
        self
    }

    /// Serves ephemeral resource type `E`.
    pub fn ephemeral<E: Ephemeral<Provider = P>>(&mut self) -> &mut Self {
        self.ephemerals.add(E::TYPE_NAME, Arc::new(TypedEphemeral::<E>::new()));
        self
    }

    /// Serves function `F`.
    pub fn function<F: Function>(&mut self) -> &mut Self {
        self.functions.add(F::NAME, Arc::new(AnyFunction::of::<F>()));
        self
    }

    /// Serves data source `D`.
    pub fn data_source<D: DataSource<Provider = P>>(&mut self) -> &mut Self {
        self.data_sources.add(D::TYPE_NAME, Arc::new(TypedDataSource::<D>::new()));
        self
    }

    pub(super) fn receive_meta(&self, sent: Option<&DynamicValue>, cx: &Cx) -> Result<()> {
        if let Some(shape) = &self.meta {
            let meta = wire::decode(shape.ty(), sent)?;
            cx.masker().add_fields(shape.ty(), &meta);
            cx.notes(|notes| notes.provider_meta = meta);
        }
        Ok(())
    }

    pub(super) fn schemas(&self, settings: &Shape) -> get_provider_schema::Response {
        let mut resource_schemas =
            self.resources.schemas(|it| wire::schema(it.shape().ty(), it.version()));
        for (name, identity) in self.identities.iter() {
            if let Some(sentence) = import_id::describe(identity.formats())
                && let Some(block) = resource_schemas.get_mut(name).and_then(|it| it.block.as_mut())
            {
                block.description += &format!("\n\n{sentence}");
            }
        }
        let stateless = |shape: &Shape| wire::stateless_schema(shape.ty());
        get_provider_schema::Response {
            provider: Some(wire::provider_schema(settings.ty())),
            provider_meta: self.meta.as_ref().map(|shape| wire::provider_schema(shape.ty())),
            resource_schemas,
            data_source_schemas: self.data_sources.schemas(|it| stateless(it.shape())),
            ephemeral_resource_schemas: self.ephemerals.schemas(|it| stateless(it.shape())),
            list_resource_schemas: self.lists.schemas(|it| wire::provider_schema(it.shape().ty())),
            action_schemas: self.actions.schemas(|it| ActionSchema {
                schema: Some(wire::provider_schema(it.shape().ty())),
            }),
            functions: self.functions.schemas(AnyFunction::signature),
            diagnostics: Vec::new(),
            server_capabilities: Some(ServerCapabilities {
                plan_destroy: true,
                get_provider_schema_optional: true,
                move_resource_state: true,
            }),
        }
    }
}

/// A type whose configuration is checked without a provider.
pub(super) trait Validated: Send + Sync {
    fn shape(&self) -> &Shape;
    fn validate(&self, config: Value, cx: &Cx) -> Result<()>;
}

pub(super) struct Types<T: ?Sized> {
    kind: &'static str,
    entries: BTreeMap<&'static str, Arc<T>>,
    /// A name that was registered twice.
    pub duplicate: Option<&'static str>,
}

impl<T: ?Sized> Types<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, entries: BTreeMap::new(), duplicate: None }
    }

    fn add(&mut self, name: &'static str, entry: Arc<T>) {
        if self.entries.insert(name, entry).is_some() {
            self.duplicate = Some(name);
        }
    }

    pub fn schemas<S>(&self, schema: impl Fn(&T) -> S) -> HashMap<String, S> {
        self.entries.iter().map(|(name, entry)| ((*name).to_owned(), schema(entry))).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &T)> {
        self.entries.iter().map(|(name, entry)| (*name, &**entry))
    }

    pub fn get(&self, name: &str) -> Option<Arc<T>> {
        self.entries.get(name).cloned()
    }

    pub fn find(&self, name: &str) -> Result<Arc<T>> {
        self.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.entries.keys().copied().collect();
            Error::new(format!("This provider has no {} {name:?}", self.kind))
                .hint(format!("It has: {}.", known.join(", ")))
        })
    }
}

/// A model's schema, built when first needed, and the crossing of its values to and from the wire.
pub(super) struct Shape {
    build: fn() -> Schema,
    ty: OnceLock<Type>,
}

impl Shape {
    pub fn new(build: fn() -> Schema) -> Self {
        Self { build, ty: OnceLock::new() }
    }

    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| Type::Object((self.build)()))
    }

    /// Every incoming value passes here, so its secrets are masked before provider code runs.
    pub fn decode(&self, sent: Option<&DynamicValue>, cx: &Cx) -> Result<Value> {
        let value = wire::decode(self.ty(), sent)?;
        cx.masker().add_fields(self.ty(), &value);
        cx.notes(|notes| _ = notes.ty.get_or_insert_with(|| self.ty().clone()));
        Ok(value)
    }

    /// The same for a `config` block, which is null where a list or an action leaves it out.
    pub fn decode_block(&self, sent: Option<&DynamicValue>, cx: &Cx) -> Result<Value> {
        match self.decode(sent, cx)? {
            Value::Null => json::conform(self.ty(), Value::Map(BTreeMap::new())),
            config => Ok(config),
        }
    }

    /// A configuration that has no state, with its defaults and with computed values unknown.
    pub fn query(&self, config: &Value) -> Value {
        plan::plan(self.ty(), &Value::Null, config, Mode::Strict).value
    }

    /// Makes `found` fit to return for `query`: its spelling, no unknowns, and secrets masked.
    pub fn answer(&self, query: &Value, found: Value, cx: &Cx) -> Value {
        self.normalize(query, found, Mode::Strict, cx)
    }

    /// Prepares `new` for the CLI: masks its secrets, keeps the spelling of `old` where the two
    /// mean the same, and clears unknown and write-only values.
    pub fn normalize(&self, old: &Value, new: Value, mode: Mode, cx: &Cx) -> Value {
        cx.masker().add_fields(self.ty(), &new);
        let mut value = plan::respell(self.ty(), old, new, mode);
        plan::clear_unknowns(self.ty(), &mut value);
        interlock_core::write_only::clear(self.ty(), &mut value);
        value
    }

    /// Reports every failed check on the call, and says whether all passed.
    pub fn check(&self, config: &Value, cx: &Cx) -> bool {
        let diagnostics = interlock_core::validate(self.ty(), config);
        let passed = diagnostics.errors.is_empty();
        for error in diagnostics.errors {
            cx.error(error);
        }
        for warning in diagnostics.warnings {
            cx.warn(warning);
        }
        passed
    }
}
