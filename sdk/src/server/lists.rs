//! List resources behind `dyn`, and the stream of their results.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use interlock_proto::tfplugin6::diagnostic::Severity;
use interlock_proto::tfplugin6::list_resource::{Event, Request};
use interlock_proto::tfplugin6::{Diagnostic, ResourceIdentityData};
use tokio::sync::mpsc::{Sender, channel};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::calls::Calls;
use super::catalog::{Catalog, Reply, Shape, Validated};
use super::configure::Configured;
use super::resources::AnyResource;
use super::wire;
use crate::concurrency::concurrently;
use crate::cx::Abandon;
use crate::lifecycle::IMPORTING;
use crate::resource::DEFAULT_TIMEOUT;
use crate::wait::Interruption;
use crate::{Config, Cx, Error, Listed, Model, Provider, Result, Value};

/// How many objects are read at once, and how many results may wait for the CLI.
const BATCH: usize = 10;

/// A list resource with its models erased.
pub trait AnyList<P>: Validated {
    fn list<'a>(&'a self, filter: Value, query: Query<'a, P>, cx: &'a Cx) -> Reply<'a, ()>;
}

/// What the CLI has asked for.
pub struct Query<'a, P> {
    provider: &'a P,
    /// Present if the CLI wants whole objects, as it does to generate configuration.
    resource: Option<Arc<dyn AnyResource<P>>>,
    remaining: AtomicUsize,
    events: Sender<Result<Event, Status>>,
}

/// Takes the objects that [`Listed::list`] finds, and sends each to the CLI at once.
pub struct Results<'a, R: Listed> {
    query: Query<'a, R::Provider>,
    cx: Cx,
}

/// Ends a list early, and is no failure.
#[derive(Debug)]
struct LimitReached;

impl fmt::Display for LimitReached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("The query has all the results that it asked for")
    }
}

impl std::error::Error for LimitReached {}

impl<R: Listed> Results<'_, R> {
    /// Adds a page of objects. If the CLI wants their attributes, the SDK reads each as an import
    /// would. Once the query has reached its limit this returns an error: pass it on with `?`, and
    /// the list ends as a success.
    pub async fn extend(&self, page: Vec<R::Identity>) -> Result<()> {
        let mut page = page.into_iter().enumerate();
        loop {
            let remaining = self.query.remaining.load(Ordering::Relaxed);
            if remaining == 0 {
                return Err(LimitReached.into());
            }
            let batch: Vec<_> = page.by_ref().take(remaining.min(BATCH)).collect();
            if batch.is_empty() {
                return Ok(());
            }
            let mut events = concurrently(BATCH, batch, |entry| self.event(entry)).await;
            events.sort_by_key(|(position, _)| *position);
            for (_, event) in events {
                let Some(mut event) = event? else { continue };
                event.diagnostic = self.take_warnings();
                if self.query.events.send(Ok(event)).await.is_err() {
                    return Err(LimitReached.into());
                }
                let one_fewer = |remaining: usize| remaining.checked_sub(1);
                _ = self.query.remaining.fetch_update(
                    Ordering::Relaxed,
                    Ordering::Relaxed,
                    one_fewer,
                );
            }
        }
    }

    /// The CLI stops reading at its limit, so warnings cannot wait for the end of the list.
    fn take_warnings(&self) -> Vec<Diagnostic> {
        let warnings = self.cx.notes(|notes| std::mem::take(&mut notes.warnings));
        let masker = self.cx.masker();
        warnings
            .iter()
            .map(|warning| wire::diagnostic(Severity::Warning, warning, masker))
            .collect()
    }

    async fn event(
        &self,
        (position, identity): (usize, R::Identity),
    ) -> (usize, Result<Option<Event>>) {
        let value = identity.to_object();
        let schema = R::Identity::schema();
        let parts = schema.fields.iter().filter_map(|field| match value.get(field.name) {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        });
        let mut event = Event {
            display_name: parts.collect::<Vec<_>>().join("/"),
            identity: Some(ResourceIdentityData { identity_data: wire::value(&value) }),
            ..Event::default()
        };
        let Some(resource) = &self.query.resource else { return (position, Ok(Some(event))) };
        let event = match self.read(identity, &**resource).await {
            Ok(Value::Null) => Ok(None),
            Ok(state) => {
                event.resource_object = wire::value(&state);
                Ok(Some(event))
            }
            Err(error) if error.find::<Interruption>().is_some() => Err(error),
            // One object that cannot be read must not hide the others.
            Err(error) => {
                self.cx.warn(
                    error
                        .context(format!("{} is left out", event.display_name))
                        .moved_to(crate::Path::root()),
                );
                Ok(None)
            }
        };
        (position, event)
    }

    /// The state that an import would store.
    async fn read(
        &self,
        identity: R::Identity,
        resource: &dyn AnyResource<R::Provider>,
    ) -> Result<Value> {
        let cx = &self.cx.with_own_notes();
        cx.set_private(IMPORTING, &true)?;
        let located = R::locate(identity, self.query.provider, cx).await?.to_object();
        let located = resource.normalize(&Value::Null, located, cx);
        let found = resource.read(&located, self.query.provider, cx).await?;
        Ok(resource.redacted(resource.normalize(&located, found, cx), &Value::Null))
    }
}

pub struct TypedList<R>(Shape, PhantomData<fn() -> R>);

impl<R: Listed> TypedList<R> {
    pub fn new() -> Self {
        Self(Shape::new(R::Filter::schema), PhantomData)
    }
}

impl<R: Listed> Validated for TypedList<R> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn validate(&self, config: Value, cx: &Cx) -> Result<()> {
        R::validate_filter(&Config::new(config), cx)
    }
}

impl<R: Listed> AnyList<R::Provider> for TypedList<R> {
    fn list<'a>(
        &'a self,
        filter: Value,
        query: Query<'a, R::Provider>,
        cx: &'a Cx,
    ) -> Reply<'a, ()> {
        Box::pin(cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, async move |cx| {
            let provider = query.provider;
            let results = Results { query, cx: cx.clone() };
            match R::list(R::Filter::from_object(&filter)?, provider, &results, &cx).await {
                Err(error) if is_limit(&error) => Ok(()),
                listed => listed,
            }
        }))
    }
}

fn is_limit(error: &Error) -> bool {
    error.find::<LimitReached>().is_some()
}

/// Runs the list. If the CLI hangs up, it is interrupted.
pub fn stream<P: Provider>(
    calls: Arc<Calls>,
    catalog: Arc<Catalog<P>>,
    provider: Arc<Configured<P>>,
    Request { type_name, config, include_resource_object, limit }: Request,
) -> ReceiverStream<Result<Event, Status>> {
    let (events, stream) = channel(BATCH);
    let list = catalog.lists.find(&type_name);
    let resource = if include_resource_object { catalog.resources.get(&type_name) } else { None };
    let remaining =
        usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX).into();
    let sender = events.clone();
    tokio::spawn(async move {
        let call = calls.run("ListResource", &type_name, Vec::new(), async move |cx| {
            let list = list?;
            let filter = list.shape().decode_block(config.as_ref(), &cx)?;
            let query = Query { provider: provider.get()?, resource, remaining, events: sender };
            list.list(filter, query, &cx).await
        });
        tokio::select! {
            outcome = call => {
                if !outcome.diagnostics.is_empty() {
                    _ = events.send(Ok(Event { diagnostic: outcome.diagnostics, ..Event::default() })).await;
                }
            }
            () = events.closed() => {}
        }
    });
    stream.into()
}
