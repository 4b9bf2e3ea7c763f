//! Managed resources.

use std::any::TypeId;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::redaction::Redaction;
use crate::{Config, Cx, Error, Model, Name, Plan, Provider, Result, Value, bail};

/// The time that a call gets unless its type says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// A step in a resource's life, for [`Resource::timeout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// [`Resource::create`].
    Create,
    /// [`Resource::read`].
    Read,
    /// [`Resource::update`].
    Update,
    /// [`Resource::delete`].
    Delete,
}

/// A type of object that the provider manages. The struct is its configuration, plan and state.
///
/// Where a returned value means the same as the planned or prior one, the SDK keeps that spelling.
///
/// ```
/// # use interlock::*;
/// # #[derive(Model)] struct Settings {}
/// # struct Notes;
/// # impl Provider for Notes {
/// #     type Config = Settings;
/// #     const TYPE_NAME: &str = "notes";
/// #     fn register(_: &mut Catalog<Self>) {}
/// #     async fn configure(_: Settings, _: &Cx) -> Result<Self> { Ok(Self) }
/// # }
/// use interlock::testing::{Change, ResourceTest};
/// use serde_json::json;
///
/// /// A note. This one lives only in the state.
/// #[derive(Model)]
/// struct Note {
///     /// Its title.
///     #[tf(replace)]
///     title: String,
/// }
///
/// impl Resource for Note {
///     type Provider = Notes;
///     const TYPE_NAME: &str = "notes_note";
///
///     async fn create(self, _notes: &Notes, _cx: &Cx) -> Result<Self> {
///         Ok(self)
///     }
///
///     async fn read(self, _notes: &Notes, _cx: &Cx) -> Result<Option<Self>> {
///         Ok(Some(self))
///     }
///
///     async fn delete(self, _notes: &Notes, _cx: &Cx) -> Result<()> {
///         Ok(())
///     }
/// }
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let mut note = ResourceTest::<Note>::new(|| Notes);
/// note.apply(json!({"title": "todo"})).await.into_result()?;
/// assert_eq!(note.plan(json!({"title": "done"})).await?.change, Change::Replace);
/// # Ok(())
/// # }
/// ```
pub trait Resource: Model {
    /// The provider that serves this type.
    type Provider: Provider;

    /// The name in HCL.
    const TYPE_NAME: &'static str;

    /// The schema version. Raising it calls [`upgrade`](Self::upgrade) for older state.
    const VERSION: u32 = 0;

    /// Treats null, `""`, `0`, `false` and empty collections alike, and tells the CLI to tolerate
    /// that. Only for taking over state from an SDKv2 provider.
    const LEGACY: bool = false;

    /// The types, of any provider, that a `moved` block may turn into this one. The type's own
    /// name under another provider always may.
    const MOVED_FROM: &'static [&'static str] = &[];

    /// Hides the secret parts of one attribute from plans, and leaves the rest readable.
    const REDACTION: Option<Redaction> = None;

    /// Lets an apply store other computed values than it planned, such as null for a checksum that
    /// belongs only in the plan. The CLI still insists that its two plans of a change agree.
    const DEPARTS_FROM_PLAN: bool = false;

    /// The name of the object that a state or plan describes, if it has one and that is known.
    /// The SDK then refuses a plan in which two resources disagree about one object.
    fn name(_values: &Config<Self>) -> Option<Name> {
        None
    }

    /// Makes the object and fills in what is computed. As soon as the object exists, call
    /// [`Cx::checkpoint`]: it then reaches state whatever happens next.
    fn create(
        self,
        provider: &Self::Provider,
        cx: &Cx,
    ) -> impl Future<Output = Result<Self>> + Send;

    /// Refreshes the state. `None` means that the object is gone.
    fn read(
        self,
        provider: &Self::Provider,
        cx: &Cx,
    ) -> impl Future<Output = Result<Option<Self>>> + Send;

    /// Changes the object from `prior` to `self`. After an error, state holds the last
    /// checkpoint, or else `prior`. Only a type whose arguments all have `replace` can do without.
    fn update(
        self,
        _prior: Self,
        _provider: &Self::Provider,
        _cx: &Cx,
    ) -> impl Future<Output = Result<Self>> + Send {
        NoUpdate(PhantomData)
    }

    /// Removes the object. One that is already gone is a success.
    fn delete(self, provider: &Self::Provider, cx: &Cx) -> impl Future<Output = Result<()>> + Send;

    /// Finds an existing object, for a type without an
    /// [`IMPORT_ID`](crate::Identified::IMPORT_ID). The CLI then calls [`read`](Self::read) on the result.
    fn import(
        _id: &str,
        _provider: &Self::Provider,
        _cx: &Cx,
    ) -> impl Future<Output = Result<Self>> + Send {
        async { bail!("{} cannot be imported", Self::TYPE_NAME) }
    }

    /// Checks attributes against each other. It runs without a provider, and again whenever
    /// more of the configuration is known.
    fn validate(_config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// Refines the SDK's plan from the configuration and the state alone, as with a conditional
    /// replacement. It runs before [`plan`](Self::plan), and also while the provider's settings
    /// are unknown.
    fn plan_offline(_plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// Refines the SDK's plan, or checks it against the service. It runs for every plan but a
    /// destroy, and again during apply, when it must not change a value that it planned as known.
    /// It cannot run while the provider's settings are unknown.
    fn plan(
        _plan: &mut Plan<Self>,
        _provider: &Self::Provider,
        _cx: &Cx,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Checks the plan to destroy the object in `state`, as to warn that it will outlive its
    /// resource. It does not run for a replacement, nor while the provider's settings are unknown.
    fn plan_destroy(_state: &Config<Self>, _provider: &Self::Provider, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// Rewrites state stored under an older `version`. Afterwards the SDK drops attributes
    /// that the schema lacks and fills in those that the state lacks.
    fn upgrade(_version: u32, _state: &mut Value) -> Result<()> {
        Ok(())
    }

    /// Rewrites the state of `from`, one of [`MOVED_FROM`](Self::MOVED_FROM), as this type's. The
    /// SDK then fits it to the schema as after [`upgrade`](Self::upgrade).
    fn moved(_from: &str, _version: u32, _state: &mut Value) -> Result<()> {
        Ok(())
    }

    /// How long `operation` may take: 20 minutes unless overridden, and `None` for no limit.
    fn timeout(&self, _operation: Operation) -> Option<Duration> {
        Some(DEFAULT_TIMEOUT)
    }
}

/// The future of the default [`Resource::update`]. The catalog recognises it by its type.
struct NoUpdate<R>(PhantomData<fn() -> R>);

impl<R: Resource> Future for NoUpdate<R> {
    type Output = Result<R>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<R>> {
        let summary = format!("{} cannot be updated in place; apply with -replace", R::TYPE_NAME);
        Poll::Ready(Err(Error::new(summary)))
    }
}

/// Whether `R` has an `update` of its own.
pub(crate) fn has_update<R: Resource>() -> bool {
    fn future_of<R: Resource, F: 'static>(
        _update: impl Fn(R, R, &'static R::Provider, &'static Cx) -> F,
    ) -> TypeId {
        TypeId::of::<F>()
    }
    future_of::<R, _>(R::update) != TypeId::of::<NoUpdate<R>>()
}
