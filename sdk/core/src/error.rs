//! The error that becomes a diagnostic.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::{Path, Step};

/// The result of every SDK and provider call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A finding that does not fail the call. It is built like an [`Error`].
pub type Warning = Error;

/// What went wrong, where, and what to do about it.
///
/// `?` converts any [`std::error::Error`] with its chain of causes, and works in both directions
/// with `anyhow`. Clones are cheap enough to hand one failure to many waiting calls.
///
/// ```
/// use interlock_core::{Result, ResultExt};
///
/// fn port(text: &str) -> Result<u16> {
///     text.parse().context("The port is not a number").hint("Write one like 443.")
/// }
///
/// fn connect(text: &str) -> anyhow::Result<u16> {
///     Ok(port(text)?)
/// }
///
/// fn configure(text: &str) -> Result<u16> {
///     Ok(connect(text).map_err(|error| error.context("Cannot connect"))?)
/// }
///
/// let error = configure("https").unwrap_err();
/// assert_eq!(error.summary(), "Cannot connect");
/// assert!(error.detail().starts_with("The port is not a number: invalid digit"));
/// assert!(error.detail().ends_with("Write one like 443."));
/// assert!(error.find::<std::num::ParseIntError>().is_some());
/// ```
#[derive(Clone)]
pub struct Error(Box<Parts>);

/// What a failed request did at the service. The SDK's clients set it on their errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and another try would fail alike.
    #[default]
    Refused,
    /// Nothing, since another writer came first. A try on a fresh read may succeed.
    Conflict,
    /// Nothing, and the fault may pass.
    Transient,
    /// The service may have carried the write out.
    InDoubt,
}

#[derive(Clone, Default)]
struct Parts {
    effect: Effect,
    summary: String,
    causes: Vec<String>,
    hints: Vec<String>,
    path: Path,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with a one-line summary.
    pub fn new(summary: impl Into<String>) -> Self {
        Self(Box::new(Parts { summary: summary.into(), ..Parts::default() }))
    }

    /// Adds a paragraph of detail, usually how to fix the problem.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
        self
    }

    /// Points at the attribute to blame, unless the error already names one.
    #[must_use]
    pub fn at(mut self, path: impl Into<Path>) -> Self {
        if self.0.path.steps().is_empty() {
            self.0.path = path.into();
        }
        self
    }

    /// Points at `path`, whatever the error pointed at before.
    #[must_use]
    pub fn moved_to(mut self, path: Path) -> Self {
        self.0.path = path;
        self
    }

    /// Says what was being done. The present summary becomes the first cause.
    #[must_use]
    pub fn context(mut self, summary: impl Into<String>) -> Self {
        let cause = std::mem::replace(&mut self.0.summary, summary.into());
        self.0.causes.insert(0, cause);
        self
    }

    /// Moves the path one level down, for an error that came from inside `step`.
    #[must_use]
    pub fn within(mut self, step: Step) -> Self {
        self.0.path = Path::from(step).concat(&self.0.path);
        self
    }

    /// The same text as a plain refusal, with nothing left for [`find`](Self::find) to recognise.
    #[must_use]
    pub fn opaque(mut self) -> Self {
        self.0.source = None;
        self.with_effect(Effect::Refused)
    }

    /// Says what the failed request did.
    #[must_use]
    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.0.effect = effect;
        self
    }

    /// What the failed request did.
    pub fn effect(&self) -> Effect {
        self.0.effect
    }

    /// The first line.
    pub fn summary(&self) -> &str {
        &self.0.summary
    }

    /// The causes, then the hints, as paragraphs.
    pub fn detail(&self) -> String {
        let causes = (!self.0.causes.is_empty()).then(|| self.0.causes.join(": "));
        causes.iter().chain(&self.0.hints).map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }

    /// The attribute to blame; empty if there is none.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The first error of type `E` in the chain that this was made from.
    pub fn find<E: std::error::Error + 'static>(&self) -> Option<&E> {
        let first: &(dyn std::error::Error + 'static) = self.0.source.as_deref()?;
        std::iter::successors(Some(first), |error| error.source())
            .find_map(|error| error.downcast_ref())
    }
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl<E: Into<Cause> + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let mut slot = Some(error);
        let report = (&mut slot as &mut dyn Any).downcast_mut::<Option<anyhow::Error>>();
        if let Some(report) = report.and_then(Option::take) {
            return Self::from_report(report);
        }
        slot.map_or_else(|| Self::new(""), |error| Self::from_cause(error.into()))
    }
}

/// An [`Error`] on its way through `anyhow`.
#[derive(Debug)]
struct Carried(Error);

impl fmt::Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl std::error::Error for Carried {}

impl From<Error> for anyhow::Error {
    fn from(error: Error) -> Self {
        Self::new(Carried(error))
    }
}

impl Error {
    /// An error that was ours keeps its hints, path and effect, and gains the contexts around it.
    fn from_report(report: anyhow::Error) -> Self {
        let Some(Carried(ours)) = report.downcast_ref() else {
            return Self::from_cause(report.reallocate_into_boxed_dyn_error_without_backtrace());
        };
        let contexts = report.chain().rev().skip(1);
        contexts.fold(ours.clone(), |error, context| error.context(context.to_string()))
    }

    fn from_cause(error: Cause) -> Self {
        let summary = error.to_string();
        let mut causes: Vec<String> = Vec::new();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let text = cause.to_string();
            // Some libraries print their source and return it too.
            if !causes.last().unwrap_or(&summary).contains(&text) {
                causes.push(text);
            }
        }
        Self(Box::new(Parts {
            summary,
            causes,
            source: Some(Arc::from(error)),
            ..Parts::default()
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.summary)?;
        self.0.causes.iter().try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.steps().is_empty() {
            write!(f, "{}: ", self.0.path)?;
        }
        write!(f, "{self}")?;
        self.0.hints.iter().try_for_each(|hint| write!(f, "\n{hint}"))
    }
}

/// The builders of [`Error`], on any result whose error converts to it.
pub trait ResultExt<T> {
    /// See [`Error::at`].
    fn at(self, path: impl Into<Path>) -> Result<T>;
    /// See [`Error::hint`].
    fn hint(self, hint: impl Into<String>) -> Result<T>;
    /// See [`Error::context`].
    fn context(self, summary: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<Error>> ResultExt<T> for Result<T, E> {
    fn at(self, path: impl Into<Path>) -> Result<T> {
        self.map_err(|error| error.into().at(path))
    }

    fn hint(self, hint: impl Into<String>) -> Result<T> {
        self.map_err(|error| error.into().hint(hint))
    }

    fn context(self, summary: impl Into<String>) -> Result<T> {
        self.map_err(|error| error.into().context(summary))
    }
}

/// Returns an [`Error`] with a formatted summary.
#[macro_export]
macro_rules! bail {
    ($($format:tt)+) => {
        return ::std::result::Result::Err($crate::Error::new(::std::format!($($format)+)))
    };
}
