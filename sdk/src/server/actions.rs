//! Actions behind `dyn`, and the stream of their progress.

use std::marker::PhantomData;
use std::sync::Arc;

use interlock_proto::tfplugin6::invoke_action::event::{Completed, Progress, Type};
use interlock_proto::tfplugin6::invoke_action::{Event, Request};
use tokio::sync::mpsc::unbounded_channel;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;

use super::calls::Calls;
use super::catalog::{Reply, Shape, Validated};
use super::configure::Configured;
use crate::cx::Abandon;
use crate::{Action, Config, Cx, Provider, Result, Value};

/// An action with its model erased.
pub trait AnyAction<P>: Validated {
    fn invoke<'a>(&'a self, config: &'a Value, provider: &'a P, cx: &'a Cx) -> Reply<'a, ()>;
}

pub struct TypedAction<A>(Shape, PhantomData<fn() -> A>);

impl<A: Action> TypedAction<A> {
    pub fn new() -> Self {
        Self(Shape::new(A::schema), PhantomData)
    }
}

impl<A: Action> Validated for TypedAction<A> {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn validate(&self, config: Value, cx: &Cx) -> Result<()> {
        A::validate(&Config::new(config), cx)
    }
}

impl<A: Action> AnyAction<A::Provider> for TypedAction<A> {
    fn invoke<'a>(
        &'a self,
        config: &'a Value,
        provider: &'a A::Provider,
        cx: &'a Cx,
    ) -> Reply<'a, ()> {
        Box::pin(async move {
            let action = A::from_object(config)?;
            let limit = action.timeout();
            cx.supervise(limit, Abandon::AnyTime, async |cx| action.invoke(provider, &cx).await)
                .await
        })
    }
}

/// Runs the action. If the CLI hangs up, it is interrupted.
pub fn stream<P: Provider>(
    calls: Arc<Calls>,
    action: Result<Arc<dyn AnyAction<P>>>,
    provider: Arc<Configured<P>>,
    Request { action_type, config }: Request,
) -> UnboundedReceiverStream<Result<Event, Status>> {
    let (events, stream) = unbounded_channel();
    let progress = events.clone();
    let report = move |message| {
        _ = progress.send(Ok(Event { r#type: Some(Type::Progress(Progress { message })) }))
    };
    tokio::spawn(async move {
        let call = calls.run("InvokeAction", &action_type, Vec::new(), async move |cx| {
            let action = action?;
            cx.notes(|notes| notes.progress = Some(Box::new(report)));
            let config = action.shape().decode_block(config.as_ref(), &cx)?;
            // Values that the plan did not know have not been checked yet.
            if !action.shape().check(&config, &cx) {
                return Ok(());
            }
            action.validate(config.clone(), &cx)?;
            action.invoke(&config, provider.get()?, &cx).await
        });
        tokio::select! {
            outcome = call => {
                let completed = Completed { diagnostics: outcome.diagnostics };
                _ = events.send(Ok(Event { r#type: Some(Type::Completed(completed)) }));
            }
            () = events.closed() => {}
        }
    });
    stream.into()
}
