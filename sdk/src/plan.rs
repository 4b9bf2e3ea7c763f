//! What validation and plan hooks see. Any input may be unknown there, so they use handles.

use std::marker::PhantomData;
use std::mem::take;
use std::sync::Arc;

use interlock_core::plan::{Mode, Planned};
use interlock_core::{Check, type_of};

use crate::schema::HasPart;
use crate::{Attr, Error, Maybe, Model, Path, Result, Value};

/// The values of an `M`, any of which may be unknown: its configuration, or a plan or state.
///
/// ```
/// use interlock::{Config, Maybe, Model};
///
/// #[derive(Model)]
/// struct Disk {
///     size: u32,
///     label: Option<String>,
/// }
///
/// let config = Config::of(&Disk { size: 10, label: None });
/// assert_eq!(config.get(Disk::ATTR.size), Maybe::Known(10));
/// assert!(config.get(Disk::ATTR.label).is_null());
/// ```
pub struct Config<M> {
    value: Value,
    model: PhantomData<fn() -> M>,
}

impl<M> Config<M> {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, model: PhantomData }
    }

    /// The values of `model`, for code that also reads plans.
    pub fn of(model: &M) -> Self
    where
        M: Model,
    {
        Self::new(model.to_object())
    }

    /// The whole model, unless a value that it needs is unknown.
    pub fn known(&self) -> Option<M>
    where
        M: Model,
    {
        M::from_object(&self.value).ok()
    }

    /// The configuration as that of a model flattened into `M`, for code that several types share.
    pub fn part<P>(&self) -> Config<P>
    where
        M: HasPart<P>,
    {
        Config::new(self.value.clone())
    }

    /// The configured value.
    pub fn get<T>(&self, attr: Attr<M, T>) -> Maybe<T> {
        attr.read(&self.value)
    }

    /// How many elements the list has; none if that is unknown.
    pub fn count<E>(&self, attr: Attr<M, Vec<E>>) -> usize {
        self.value.at(&attr.path()).elements().len()
    }

    /// Fails if both or neither are set. An unknown value passes until it is known.
    pub fn expect_one_of<A, B>(&self, a: Attr<M, A>, b: Attr<M, B>) -> Result<()> {
        let is_set = |path: &Path| match self.value.at(path) {
            Value::Unknown => None,
            value => Some(!value.is_null() && *value != Value::List(Vec::new())),
        };
        let a = a.path();
        let b = b.path();
        match is_set(&a).zip(is_set(&b)) {
            Some((first, second)) if first == second => {
                Err(Error::new(format!("Give exactly one of `{a}` and `{b}`")).at(b))
            }
            _ => Ok(()),
        }
    }
}

/// Makes `#[tf(validate = ...)]` a test of a dynamic value.
pub fn model_check<M: Model>(check: fn(&Config<M>) -> Result<()>) -> Check {
    Arc::new(move |object| check(&Config::new(object.clone())))
}

/// The change that the SDK has planned for an `M`.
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
/// # use interlock::testing::{Change, ResourceTest};
/// # use serde_json::json;
/// #[derive(Model)]
/// struct Disk {
///     size: u32,
/// }
///
/// impl Resource for Disk {
///     type Provider = Notes;
///     const TYPE_NAME: &str = "notes_disk";
///
///     /// A disk grows in place, and cannot shrink.
///     fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
///         if plan.get(Self::ATTR.size).known() < plan.get_prior(Self::ATTR.size).known() {
///             plan.replace(Self::ATTR.size);
///         }
///         Ok(())
///     }
/// # async fn create(self, _notes: &Notes, _cx: &Cx) -> Result<Self> {
/// #         Ok(self)
/// #     }
/// #     async fn read(self, _notes: &Notes, _cx: &Cx) -> Result<Option<Self>> {
/// #         Ok(Some(self))
/// #     }
/// #     async fn delete(self, _notes: &Notes, _cx: &Cx) -> Result<()> {
/// #         Ok(())
/// #     }
/// }
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let mut disk = ResourceTest::<Disk>::new(|| Notes);
/// disk.apply(json!({"size": 10})).await.into_result()?;
/// assert_eq!(disk.plan(json!({"size": 20})).await?.change, Change::Update);
/// assert_eq!(disk.plan(json!({"size": 5})).await?.change, Change::Replace);
/// # Ok(())
/// # }
/// ```
pub struct Plan<M> {
    config: Config<M>,
    prior: Value,
    pub(crate) planned: Planned,
}

impl<M: Model> Plan<M> {
    pub(crate) fn new(config: Value, prior: Value, planned: Planned) -> Self {
        Self { config: Config::new(config), prior, planned }
    }

    /// The planned value.
    pub fn get<T>(&self, attr: Attr<M, T>) -> Maybe<T> {
        attr.read(&self.planned.value)
    }

    /// Lets `refine` work on the plan as that of a model flattened into `M`.
    pub fn with_part<P: Model, R>(&mut self, refine: impl FnOnce(&mut Plan<P>) -> R) -> R
    where
        M: HasPart<P>,
    {
        let mut part =
            Plan::new(take(&mut self.config.value), take(&mut self.prior), take(&mut self.planned));
        let output = refine(&mut part);
        *self = Self::new(part.config.value, part.prior, part.planned);
        output
    }

    /// The planned values, for code that reads a plan as it reads a state.
    pub fn values(&self) -> Config<M> {
        Config::new(self.planned.value.clone())
    }

    /// The configuration.
    pub fn config(&self) -> &Config<M> {
        &self.config
    }

    /// The prior state; `None` for a create.
    pub fn prior(&self) -> Result<Option<M>> {
        if self.prior.is_null() {
            return Ok(None);
        }
        M::from_object(&self.prior).map(Some)
    }

    /// How many elements the planned list has; none if that is unknown.
    pub fn count<E>(&self, attr: Attr<M, Vec<E>>) -> usize {
        self.planned.value.at(&attr.path()).elements().len()
    }

    /// The prior value; null for a create.
    pub fn get_prior<T>(&self, attr: Attr<M, T>) -> Maybe<T> {
        attr.read(&self.prior)
    }

    /// Whether the object is new.
    pub fn is_create(&self) -> bool {
        self.prior.is_null()
    }

    /// Whether an apply would do anything.
    pub fn has_changes(&self) -> bool {
        self.planned.value != self.prior
    }

    /// Whether the planned value differs from the prior one.
    pub fn changes(&self, attr: impl Into<Path>) -> bool {
        let path = attr.into();
        self.planned.value.at(&path) != self.prior.at(&path)
    }

    /// Whether the object will be replaced. The CLI then plans again, as a create.
    pub fn replaces(&self) -> bool {
        !self.planned.replace.is_empty()
    }

    /// Plans the value of a computed attribute.
    pub fn set<T>(&mut self, attr: Attr<M, T>, value: T) {
        self.put(&attr.path(), attr.encode(&value));
    }

    /// Plans that a computed attribute has no value.
    pub fn set_null<T>(&mut self, attr: Attr<M, T>) {
        self.put(&attr.path(), Value::Null);
    }

    /// Leaves the value of a computed attribute to the apply, which makes this an update.
    pub fn set_unknown<T>(&mut self, attr: Attr<M, T>) {
        self.put(&attr.path(), Value::Unknown);
    }

    /// Replaces the object if this attribute changes.
    pub fn replace<T>(&mut self, attr: Attr<M, T>) {
        let path = attr.path();
        if let Err(position) = self.planned.replace.binary_search(&path)
            && !self.prior.is_null()
            && self.changes(attr)
        {
            self.planned.replace.insert(position, path);
        }
    }

    /// A place inside an absent or unknown object has nothing to plan.
    fn put(&mut self, path: &Path, value: Value) {
        if let Some(place) = self.planned.value.at_mut(path) {
            *place = value;
        }
    }
}

/// Whether `found` is what `wanted` asks for: alike but for spelling and for what `wanted` leaves unknown.
pub fn fulfils<M: Model>(found: &M, wanted: &M) -> bool {
    interlock_core::plan::fulfils(&type_of::<M>(), found.to_object(), &wanted.to_object())
}

/// Whether going from `found` to `wanted` changes a `replace` field.
pub fn replaces<M: Model>(found: &M, wanted: &M) -> bool {
    let found = found.to_object();
    let mut wanted = wanted.to_object();
    interlock_core::plan::clear_unknowns(&type_of::<M>(), &mut wanted);
    !interlock_core::plan::plan(&type_of::<M>(), &found, &wanted, Mode::Strict).replace.is_empty()
}
