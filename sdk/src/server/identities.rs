//! The thin generic layer between dynamic values and an [`Identified`] resource.

use std::marker::PhantomData;

use interlock_core::codec::json;
use interlock_proto::tfplugin6::{
    ResourceIdentityData, ResourceIdentitySchema, resource_identity_schema,
};

use super::catalog::{Reply, Shape};
use super::{import_id, wire};
use crate::cx::Abandon;
use crate::resource::DEFAULT_TIMEOUT;
use crate::schema::{Field, Presence};
use crate::{Cx, Error, Identified, Model, Result, Value};

/// A resource type's identity with its model erased.
pub trait AnyIdentity<P>: Send + Sync {
    fn shape(&self) -> &Shape;
    fn version(&self) -> u32;
    fn formats(&self) -> &'static [&'static str];
    fn derive(&self, state: &Value) -> Option<Value>;
    fn locate<'a>(&self, identity: Value, provider: &'a P, cx: &'a Cx) -> Reply<'a, Value>;
}

impl<P> dyn AnyIdentity<P> {
    pub fn schema(&self) -> ResourceIdentitySchema {
        let attribute = |field: &Field| resource_identity_schema::IdentityAttribute {
            name: field.name.to_owned(),
            r#type: wire::ty(&field.ty),
            required_for_import: field.presence == Presence::Required,
            optional_for_import: field.presence != Presence::Required,
            description: wire::describe(field),
        };
        let identity_attributes = wire::fields(self.shape().ty()).map(attribute).collect();
        ResourceIdentitySchema { version: self.version().into(), identity_attributes }
    }

    /// The identity to store beside `state`.
    pub fn of(&self, state: &Value) -> Option<ResourceIdentityData> {
        let identity = if state.is_null() { None } else { self.derive(state) };
        Some(ResourceIdentityData { identity_data: wire::value(&identity?) })
    }

    /// The state of the object that an `import` block names.
    pub async fn import(
        &self,
        given: &ResourceIdentityData,
        provider: &P,
        cx: &Cx,
    ) -> Result<Value> {
        self.find(self.shape().decode(given.identity_data.as_ref(), cx)?, provider, cx).await
    }

    /// The state of the object that an import ID names.
    pub async fn import_by_id(&self, id: &str, provider: &P, cx: &Cx) -> Result<Value> {
        let identity = json::conform(self.shape().ty(), import_id::parse(self.formats(), id)?)?;
        self.find(identity, provider, cx).await
    }

    async fn find(&self, identity: Value, provider: &P, cx: &Cx) -> Result<Value> {
        let findings = interlock_core::validate(self.shape().ty(), &identity);
        if let Some(error) = findings.errors.into_iter().next() {
            // Its path is in the identity, where the CLI would look for it in the resource.
            let summary = format!("Invalid `{}` in the identity to import", error.path());
            return Err(Error::new(summary).hint(error.to_string()));
        }
        self.locate(self.shape().query(&identity), provider, cx).await
    }
}

pub struct TypedIdentity<R>(Shape, PhantomData<fn() -> R>);

impl<R: Identified> TypedIdentity<R> {
    pub fn new() -> Self {
        Self(Shape::new(R::Identity::schema), PhantomData)
    }
}

impl<R: Identified> AnyIdentity<R::Provider> for TypedIdentity<R> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn version(&self) -> u32 {
        R::IDENTITY_VERSION
    }

    fn formats(&self) -> &'static [&'static str] {
        R::IMPORT_ID
    }

    fn derive(&self, state: &Value) -> Option<Value> {
        Some(R::from_object(state).ok()?.identity()?.to_object())
    }

    fn locate<'a>(
        &self,
        identity: Value,
        provider: &'a R::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, Value> {
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            Ok(R::locate(R::Identity::from_object(&identity)?, provider, &cx).await?.to_object())
        }))
    }
}
