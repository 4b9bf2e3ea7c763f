//! The thin generic layer between dynamic values and a typed [`Ephemeral`].

use std::any::TypeId;
use std::marker::PhantomData;
use std::time::Duration;

use interlock_core::codec::msgpack;

use super::catalog::{Reply, Shape, Validated};
use crate::cx::{Abandon, catch_panics};
use crate::resource::DEFAULT_TIMEOUT;
use crate::{Config, Cx, Ephemeral, Error, Result, Value};

/// The private entry that carries the result to renew and close. The CLI keeps it in memory only.
const RESULT: &str = "interlock_result";
const CLOSE_TIMEOUT: Duration = Duration::from_secs(300);

/// An ephemeral resource type with its model erased.
pub trait AnyEphemeral<P>: Validated {
    fn open<'a>(&'a self, config: &'a Value, provider: &'a P, cx: &'a Cx) -> Reply<'a, Value>;
    fn renew<'a>(&'a self, provider: &'a P, cx: &'a Cx) -> Reply<'a, ()>;
    fn close<'a>(&'a self, provider: &'a P, cx: &'a Cx) -> Reply<'a, ()>;
}

pub struct TypedEphemeral<E>(Shape, PhantomData<fn() -> E>);

impl<E: Ephemeral> TypedEphemeral<E> {
    pub fn new() -> Self {
        Self(Shape::new(E::schema), PhantomData)
    }

    fn opened(&self, cx: &Cx) -> Result<E> {
        let bytes: Vec<u8> =
            cx.private(RESULT).ok_or_else(|| Error::new("The CLI lost the open result"))?;
        E::from_object(&msgpack::decode(self.0.ty(), &bytes)?)
    }
}

async fn close<E: Ephemeral>(opened: E, provider: &E::Provider, cx: &Cx) -> Result<()> {
    let cx = cx.uninterrupted(CLOSE_TIMEOUT);
    cx.interruptible(opened.close(provider, &cx)).await?
}

impl<E: Ephemeral> Validated for TypedEphemeral<E> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn validate(&self, config: Value, cx: &Cx) -> Result<()> {
        E::validate(&Config::new(config), cx)
    }
}

impl<E: Ephemeral> AnyEphemeral<E::Provider> for TypedEphemeral<E> {
    fn open<'a>(
        &'a self,
        config: &'a Value,
        provider: &'a E::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, Value> {
        cx.notes(|notes| notes.model = Some(TypeId::of::<E>()));
        Box::pin(async move {
            let query = self.0.query(config);
            let open = async |cx| E::from_object(&query)?.open(provider, &cx).await;
            let opened =
                catch_panics(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AfterCheckpoint, open))
                    .await;
            let opened = opened.map(|opened| opened.to_object());
            // The CLI closes only what opened without errors.
            if opened.is_err() || cx.notes(|notes| !notes.errors.is_empty()) {
                let made = opened
                    .as_ref()
                    .ok()
                    .cloned()
                    .or_else(|| cx.notes(|notes| notes.checkpoint.take()));
                if let Some(made) = made
                    && let Err(error) = close(E::from_object(&made)?, provider, cx).await
                {
                    cx.error(error);
                }
            }
            let result = self.0.answer(&query, opened?, cx);
            cx.set_private(RESULT, &msgpack::encode(&result))?;
            Ok(result)
        })
    }

    fn renew<'a>(&'a self, provider: &'a E::Provider, cx: &'a Cx) -> Reply<'a, ()> {
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            self.opened(&cx)?.renew(provider, &cx).await
        }))
    }

    fn close<'a>(&'a self, provider: &'a E::Provider, cx: &'a Cx) -> Reply<'a, ()> {
        Box::pin(async move { close(self.opened(cx)?, provider, cx).await })
    }
}
