//! Plays the CLI for one resource, through the same code that serves a real one.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use interlock_core::codec::json;
use interlock_core::plan::Planned;
use interlock_core::write_only;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::configure::Configured;
use super::resources::{AnyResource, TypedResource};
use crate::cx::{Notes, Run, catch_panics};
use crate::owner::{Caller, Ownership};
use crate::schema::Type;
use crate::{Config, Cx, Error, Resource, Result, Value, Warning};

/// In a configuration, stands for a value that is not known until apply.
pub const UNKNOWN: &str = "(known after apply)";

/// One instance of the resource `R`, with its state. Each method is a run of the CLI of its own,
/// with a new provider, and all runs have the same owner. See the [module](crate::testing).
pub struct ResourceTest<R: Resource> {
    new_provider: Box<dyn Fn() -> R::Provider>,
    resource: Box<dyn AnyResource<R::Provider>>,
    stored: Stored,
}

#[derive(Clone, Default)]
struct Stored {
    state: Value,
    private: Vec<u8>,
    is_tainted: bool,
}

/// What a run told the user.
#[derive(Debug, Default)]
#[must_use]
pub struct Report {
    /// The run failed if there are any.
    pub errors: Vec<Error>,
    /// The warnings of its refresh, plan and apply.
    pub warnings: Vec<Warning>,
    /// Whether the run lasted until the step of its [`Fault`].
    pub met_fault: bool,
}

/// What an apply would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Nothing.
    None,
    /// Make the object.
    Create,
    /// Change it in place.
    Update,
    /// Delete it and make another.
    Replace,
}

/// A plan that succeeded.
pub struct PlannedChange<R> {
    /// What it does.
    pub change: Change,
    /// The planned values.
    pub values: Config<R>,
    /// The warnings of the refresh and the plan.
    pub warnings: Vec<Warning>,
}

/// What goes wrong in an apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The process is killed, and the state stays as it was.
    Kill,
    /// The provider's code panics, and the state gets the last checkpoint.
    Panic,
    /// The user presses Ctrl-C.
    Interrupt,
}

impl Report {
    /// The warnings, or the first error.
    pub fn into_result(self) -> Result<Vec<Warning>> {
        self.errors.into_iter().next().map_or(Ok(self.warnings), Err)
    }
}

/// One process of the provider.
struct Process<P> {
    provider: Configured<P>,
    root: Cx,
    interrupt: Box<dyn Fn()>,
    halt: CancellationToken,
    /// The fault, and how many more steps pass before it.
    fault: Option<(Fault, usize)>,
    report: Report,
}

impl<R: Resource> ResourceTest<R> {
    /// An instance that is in no state yet. `new_provider` gives each run its provider.
    pub fn new(new_provider: impl Fn() -> R::Provider + 'static) -> Self {
        let resource = Box::new(TypedResource::<R>::new());
        Self { new_provider: Box::new(new_provider), resource, stored: Stored::default() }
    }

    /// What the state holds.
    pub fn state(&self) -> Option<R> {
        let state = self.resource.unredacted(&self.stored.state);
        if state.is_null() { None } else { R::from_object(&state).ok() }
    }

    /// Whether a create has failed after its checkpoint, so that the next apply replaces the object.
    pub fn is_tainted(&self) -> bool {
        self.stored.is_tainted
    }

    /// Checks `config`, which has the arguments as JSON. A block is an object or a list of them.
    pub fn validate(&self, config: Json) -> Report {
        let mut process = self.start(None);
        self.checked(config, &mut process);
        process.report
    }

    /// Refreshes and plans, and stores nothing. It fails with the first error.
    pub async fn plan(&self, config: Json) -> Result<PlannedChange<R>> {
        let mut process = self.start(None);
        let planned = self.prepare(config, &mut process).await;
        let warnings = process.report.into_result()?;
        let Prepared { change, planned, .. } =
            planned.ok_or_else(|| Error::new("There is no plan"))?;
        Ok(PlannedChange { change, values: Config::new(planned), warnings })
    }

    /// Refreshes, plans and applies.
    pub async fn apply(&mut self, config: Json) -> Report {
        self.run_apply(config, None).await
    }

    /// Applies, with `fault` at the `step`th time, from zero, that the create, update or delete
    /// has to wait. Raise `step` until [`Report::met_fault`] is false to try every step.
    pub async fn apply_with_fault(&mut self, config: Json, fault: Fault, step: usize) -> Report {
        self.run_apply(config, Some((fault, step))).await
    }

    /// Refreshes the state.
    pub async fn refresh(&mut self) -> Report {
        let mut process = self.start(None);
        if let Some(refreshed) = self.refreshed(&mut process).await {
            self.stored = refreshed;
        }
        process.report
    }

    /// Refreshes the state, and deletes the object.
    pub async fn destroy(&mut self) -> Report {
        let mut process = self.start(None);
        if let Some(refreshed) = self.refreshed(&mut process).await {
            self.stored = refreshed;
            if !self.stored.state.is_null() {
                self.change(&Value::Null, &Value::Null, self.stored.private.clone(), &mut process)
                    .await;
            }
        }
        process.report
    }

    fn start(&self, fault: Option<(Fault, usize)>) -> Process<R::Provider> {
        let (root, interrupt) = Cx::for_test();
        root.begin_run(Run {
            ownership: Ownership::new(Caller::UnitTest, Some("test")),
            ..Run::default()
        });
        Process {
            provider: Configured::Ready(Arc::new((self.new_provider)())),
            root,
            interrupt: Box::new(interrupt),
            halt: CancellationToken::new(),
            fault,
            report: Report::default(),
        }
    }

    /// `None` if `config` is invalid.
    fn checked(&self, config: Json, process: &mut Process<R::Provider>) -> Option<Value> {
        let cx = process.call::<R>(Vec::new());
        let shape = self.resource.shape();
        let checked = decode(shape.ty(), &config).and_then(|config| {
            cx.masker().add_fields(shape.ty(), &config);
            if shape.check(&config, &cx) {
                self.resource.validate(config.clone(), &cx)?;
            }
            Ok(config)
        });
        process.finish(&cx, checked).0
    }

    async fn refreshed(&self, process: &mut Process<R::Provider>) -> Option<Stored> {
        let cx = process.call::<R>(self.stored.private.clone());
        let read =
            catch_panics(self.resource.refresh(self.stored.state.clone(), &process.provider, &cx))
                .await;
        let (state, notes) = process.finish(&cx, read);
        let state = state?;
        if state.is_null() {
            return Some(Stored::default());
        }
        Some(Stored { state, private: notes.private, is_tainted: self.stored.is_tainted })
    }

    async fn planned(
        &self,
        prior: &Value,
        config: &Value,
        private: Vec<u8>,
        process: &mut Process<R::Provider>,
    ) -> Option<(Planned, Vec<u8>)> {
        let cx = process.call::<R>(private);
        let planned =
            catch_panics(self.resource.plan_change(prior, config.clone(), &process.provider, &cx))
                .await;
        let (planned, notes) = process.finish(&cx, planned);
        Some((planned?, notes.private))
    }

    async fn prepare(&self, config: Json, process: &mut Process<R::Provider>) -> Option<Prepared> {
        let config = self.checked(config, process)?;
        let prior = self.refreshed(process).await?;
        let mut private = Vec::new();
        if !prior.state.is_null() && !prior.is_tainted {
            let planned;
            (planned, private) =
                self.planned(&prior.state, &config, prior.private.clone(), process).await?;
            if planned.replace.is_empty() {
                let change =
                    if planned.value == prior.state { Change::None } else { Change::Update };
                return Some(Prepared { change, config, prior, planned: planned.value, private });
            }
        }
        let (planned, private) = self.planned(&Value::Null, &config, private, process).await?;
        let change = if prior.state.is_null() { Change::Create } else { Change::Replace };
        Some(Prepared { change, config, prior, planned: planned.value, private })
    }

    async fn run_apply(&mut self, config: Json, fault: Option<(Fault, usize)>) -> Report {
        let mut planning = self.start(None);
        let Some(prepared) = self.prepare(config, &mut planning).await else {
            return planning.report;
        };
        let Prepared { change, config, prior, planned, private } = prepared;
        let mut process = Process { report: planning.report, ..self.start(fault) };
        self.stored = prior;
        if change == Change::Replace {
            self.change(&Value::Null, &Value::Null, private.clone(), &mut process).await;
        }
        if change != Change::None && process.report.errors.is_empty() {
            self.change(&planned, &config, private, &mut process).await;
        }
        process.report
    }

    /// Applies one change, and stores what the CLI would.
    async fn change(
        &mut self,
        shown: &Value,
        config: &Value,
        private: Vec<u8>,
        process: &mut Process<R::Provider>,
    ) {
        let resource = &*self.resource;
        let cx = process.call::<R>(private);
        let prior = resource.unredacted(&self.stored.state);
        let mut planned = resource.unredacted(shown);
        write_only::fill(resource.shape().ty(), config, &mut planned);

        let mut struck = None;
        let applied = {
            let Process { provider, halt, fault, interrupt, .. } = &mut *process;
            let halt = &*halt;
            let mut work = pin!(catch_panics(async {
                resource.apply_change((&prior, &planned), provider.get()?, halt, &cx).await
            }));
            poll_fn(|context| {
                let polled = work.as_mut().poll(context);
                match fault {
                    Some((_, steps @ 1..)) if polled.is_pending() => *steps -= 1,
                    Some(_) if polled.is_pending() => {
                        struck = fault.take().map(|(fault, _)| fault);
                        if struck != Some(Fault::Interrupt) {
                            return Poll::Ready(Err(Error::new("The provider crashed")));
                        }
                        halt.cancel();
                        interrupt();
                    }
                    _ => {}
                }
                polled
            })
            .await
        };
        process.report.met_fault |= struck.is_some();
        let applied = applied.map(|state| resource.normalize(&planned, state, &cx));
        let state = applied.as_ref().ok().cloned();
        let (succeeded, notes) = process.finish(&cx, applied);
        if struck != Some(Fault::Kill)
            && let Some(state) = state.or(notes.checkpoint)
        {
            let is_tainted = succeeded.is_none() && (prior.is_null() || self.stored.is_tainted);
            self.stored = Stored {
                state: resource.redacted(state, shown),
                private: notes.private,
                is_tainted,
            };
        }
    }
}

struct Prepared {
    change: Change,
    config: Value,
    prior: Stored,
    planned: Value,
    private: Vec<u8>,
}

impl<P> Process<P> {
    fn call<R: Resource>(&self, private: Vec<u8>) -> Cx {
        let cx = self.root.for_another_test_call();
        cx.notes(|notes| {
            notes.private = private;
            notes.type_name = R::TYPE_NAME.to_owned();
        });
        cx
    }

    /// Reports the call's diagnostics, and gives its output unless it had an error.
    fn finish<T>(&mut self, cx: &Cx, result: Result<T>) -> (Option<T>, Notes) {
        let output = result.map_err(|error| cx.error(error)).ok();
        let mut notes = cx.notes(std::mem::take);
        let has_failed = !notes.errors.is_empty();
        self.report.errors.append(&mut notes.errors);
        self.report.warnings.append(&mut notes.warnings);
        (if has_failed { None } else { output }, notes)
    }
}

fn decode(ty: &Type, config: &Json) -> Result<Value> {
    let value = as_configured(ty, json::parse(config.to_string().as_bytes())?)?;
    json::conform(ty, value)
}

/// Gives `value` the form that the CLI sends, and refuses what the CLI would.
fn as_configured(ty: &Type, value: Value) -> Result<Value> {
    Ok(match (ty, value) {
        (_, value) if value.as_str() == Some(UNKNOWN) => Value::Unknown,
        (Type::Dynamic, value) if !value.is_null() => interlock_core::dynamic::infer(value),
        (Type::Object(schema), Value::Map(mut members)) => {
            let mut object = Value::Map(Default::default());
            for field in &schema.fields {
                let member = match members.remove(field.name) {
                    None | Some(Value::Null)
                        if field.presence == crate::schema::Presence::Required =>
                    {
                        return Err(Error::new(format!(
                            "The argument `{}` is required",
                            field.name
                        )));
                    }
                    None => field.absent(),
                    Some(block @ Value::Map(_))
                        if field.is_block() && field.absent() != Value::Null =>
                    {
                        Value::List(vec![block])
                    }
                    Some(member) => member,
                };
                object.insert(field.name, as_configured(&field.ty, member)?);
            }
            if let Some(name) = members.keys().next() {
                return Err(Error::new(format!("There is no argument `{name}`")));
            }
            object
        }
        (Type::List(element) | Type::Set(element), Value::List(elements)) => Value::List(
            elements.into_iter().map(|it| as_configured(element, it)).collect::<Result<_>>()?,
        ),
        (Type::Map(element), Value::Map(entries)) => {
            let entries =
                entries.into_iter().map(|(key, it)| Ok((key, as_configured(element, it)?)));
            Value::Map(entries.collect::<Result<_>>()?)
        }
        (_, value) => value,
    })
}
