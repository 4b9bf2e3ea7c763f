//! The thin generic layer between dynamic values and a typed [`DataSource`].

use std::marker::PhantomData;

use super::catalog::{Reply, Shape, Validated};
use crate::cx::Abandon;
use crate::resource::DEFAULT_TIMEOUT;
use crate::{Config, Cx, DataSource, Result, Value};

/// A data source with its model erased.
pub trait AnyDataSource<P>: Validated {
    fn read<'a>(&'a self, config: &'a Value, provider: &'a P, cx: &'a Cx) -> Reply<'a, Value>;
}

pub struct TypedDataSource<D>(Shape, PhantomData<fn() -> D>);

impl<D: DataSource> TypedDataSource<D> {
    pub fn new() -> Self {
        Self(Shape::new(D::schema), PhantomData)
    }
}

impl<D: DataSource> Validated for TypedDataSource<D> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn validate(&self, config: Value, cx: &Cx) -> Result<()> {
        D::validate(&Config::new(config), cx)
    }
}

impl<D: DataSource> AnyDataSource<D::Provider> for TypedDataSource<D> {
    fn read<'a>(
        &'a self,
        config: &'a Value,
        provider: &'a D::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, Value> {
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            let query = self.0.query(config);
            let found = D::from_object(&query)?.read(provider, &cx).await?.to_object();
            Ok(self.0.answer(&query, found, &cx))
        }))
    }
}
