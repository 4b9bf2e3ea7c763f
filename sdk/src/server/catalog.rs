//! The types that a provider serves, behind `dyn`.

use std::collections::{BTreeMap, HashMap};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use interlock_core::plan::{self, Mode};
use interlock_proto::tfplugin6::DynamicValue;

use super::data_sources::{AnyDataSource, TypedDataSource};
use super::ephemerals::{AnyEphemeral, TypedEphemeral};
use super::functions::AnyFunction;
use super::identities::{AnyIdentity, TypedIdentity};
use super::resources::{AnyResource, TypedResource};
use super::wire;
use crate::schema::{Schema, Type};
use crate::{
    Cx, DataSource, Ephemeral, Error, Function, Identified, Provider, Resource, Result, Value,
};

pub(super) type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// The types of provider `P`. See [`Provider::register`].
pub struct Catalog<P> {
    pub(super) resources: Types<dyn AnyResource<P>>,
    pub(super) identities: Types<dyn AnyIdentity<P>>,
    pub(super) data_sources: Types<dyn AnyDataSource<P>>,
    pub(super) ephemerals: Types<dyn AnyEphemeral<P>>,
    pub(super) functions: Types<AnyFunction>,
}

impl<P: Provider> Catalog<P> {
    pub(super) fn build() -> Self {
        let mut catalog = Self {
            resources: Types::new("resource type"),
            identities: Types::new("identity for"),
            data_sources: Types::new("data source"),
            ephemerals: Types::new("ephemeral resource type"),
            functions: Types::new("function"),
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
}

pub(super) struct Types<T: ?Sized> {
    kind: &'static str,
    entries: BTreeMap<&'static str, Arc<T>>,
    /// A name that was registered twice.
    pub twin: Option<&'static str>,
}

impl<T: ?Sized> Types<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, entries: BTreeMap::new(), twin: None }
    }

    fn add(&mut self, name: &'static str, entry: Arc<T>) {
        if self.entries.insert(name, entry).is_some() {
            self.twin = Some(name);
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

    /// A configuration that has no state, with its defaults and with computed values unknown.
    pub fn query(&self, config: &Value) -> Value {
        plan::plan(self.ty(), &Value::Null, config, Mode::Strict).value
    }

    /// Makes `found` fit to return for `query`: its spelling, no unknowns, and secrets masked.
    pub fn answer(&self, query: &Value, found: Value, cx: &Cx) -> Value {
        self.settle(query, found, Mode::Strict, cx)
    }

    /// Makes `new` fit to leave the provider, with the spelling of `old`.
    pub fn settle(&self, old: &Value, new: Value, mode: Mode, cx: &Cx) -> Value {
        cx.masker().add_fields(self.ty(), &new);
        let mut value = plan::respell(self.ty(), old, new, mode);
        plan::clear_unknowns(self.ty(), &mut value);
        interlock_core::write_only::clear(self.ty(), &mut value);
        value
    }

    /// Reports every failed check on the call, and says whether all passed.
    pub fn check(&self, config: &Value, cx: &Cx) -> bool {
        let findings = interlock_core::validate(self.ty(), config);
        let passed = findings.errors.is_empty();
        findings.errors.into_iter().for_each(|error| cx.error(error));
        findings.warnings.into_iter().for_each(|warning| cx.warn(warning));
        passed
    }
}
