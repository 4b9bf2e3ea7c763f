//! The types that are one object at TMC, and that no apply waits for. They share one life cycle,
//! and a [`Kind`] adds its fields, its route and what is peculiar to it.

mod group;
mod helm;
mod identity;
mod lifecycle;
pub mod namespace;
mod package_repository;
mod workspace;

use std::time::Duration;

use interlock::mapping::overlay;
use interlock::{Catalog, Config, Cx, Model, Name, Result};
use serde_json::Value;

use crate::Tmc;
use crate::api::{Address, Api};
use lifecycle::Managed;

pub fn register(catalog: &mut Catalog<Tmc>) {
    catalog
        .listed::<Managed<group::Group>>()
        .listed::<Managed<helm::Helm>>()
        .listed::<Managed<namespace::Namespace>>()
        .listed::<Managed<package_repository::Repository>>()
        .listed::<Managed<workspace::Workspace>>()
        .data_source::<Managed<group::Group>>()
        .data_source::<Managed<helm::Helm>>()
        .data_source::<Managed<namespace::Namespace>>()
        .data_source::<package_repository::Lookup>()
        .data_source::<Managed<workspace::Workspace>>();
}

/// What differs between the types. The model has every field but `id` and `meta`, and its doc
/// comment describes the resource.
trait Kind: Model + Clone + Default {
    const TYPE_NAME: &'static str;
    const IMPORT_ID: &'static [&'static str];
    /// Whether TMC can change the object. If it cannot, a new `meta` is only stored in state.
    const IS_UPDATABLE: bool = true;
    /// Whether a create of unknown outcome goes into state, where it is tainted and then replaced.
    /// Otherwise the next apply finds the object by its stamp.
    const MAY_BE_TAINTED: bool = true;
    /// How long a delete is retried while TMC says that the object is in use.
    const IN_USE_LIMIT: Duration = Duration::ZERO;

    type Identity: Model;
    type Filter: Model;

    fn name(&self) -> Name;
    fn address(&self) -> Address;
    fn identity(&self) -> Self::Identity;
    fn from_identity(identity: Self::Identity) -> Result<Self>;

    fn list(
        filter: Self::Filter,
        tmc: &Tmc,
        cx: &Cx,
    ) -> impl Future<Output = Result<Vec<Self::Identity>>> + Send;

    /// A model with at least the names in `values`, if they are known.
    fn named_by(values: &Config<Self>) -> Option<Self> {
        values.known()
    }

    /// Fetches any part of the address that TMC chooses. The error is transient if TMC has not
    /// chosen it yet.
    fn resolved(self, _tmc: &Tmc, _cx: &Cx) -> impl Future<Output = Result<Self>> + Send {
        async { Ok(self) }
    }

    /// Brings the live object, or null for a new one, to the configuration.
    fn write(&self, prior: Option<&Self>, live: &mut Value) {
        overlay(live, prior, self);
    }

    /// Makes any call that must follow a create or update, and returns the object after it.
    fn after_write(
        &self,
        _live: &Value,
        _api: &Api,
        _cx: &Cx,
    ) -> impl Future<Output = Result<Option<Value>>> + Send {
        async { Ok(None) }
    }

    /// Sets the fields that the mapping leaves out.
    fn read_status(&mut self, _status: &Value, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// Takes from `state` the values that are stored there and never updated at TMC.
    fn keep_stored_values(&mut self, _state: &Self) {}
}
