//! Hiding parts of an attribute from plans.

use crate::Value;

/// Shows a string attribute with its secret parts replaced, since the CLIs can hide only whole
/// attributes. See [`Resource::REDACTION`](crate::Resource::REDACTION).
///
/// Provider code always sees the full text in `shown`. The SDK redacts every plan and state on
/// its way to the CLI, older state included, and keeps the full text in `stored`.
#[derive(Clone, Copy, Debug)]
pub struct Redaction {
    /// The name of the top-level string attribute that users set.
    pub shown: &'static str,
    /// The name of an optional, sensitive string attribute, which holds the full text while
    /// `shown` is redacted. Users may set it instead of `shown`, but not beside it.
    pub stored: &'static str,
    /// Gives what to show of `text`, or `None` if it holds no secret. The result must differ from
    /// the prior one whenever the meaning does, and depend on nothing but the arguments.
    pub redact: fn(text: &str, prior: Option<Redacted<'_>>) -> Option<String>,
}

/// A text as it was last shown.
#[derive(Clone, Copy, Debug)]
pub struct Redacted<'a> {
    /// What the CLI showed.
    pub shown: &'a str,
    /// The text with its secrets.
    pub full: &'a str,
}

impl Redaction {
    /// Both forms of the text, if `state` is redacted.
    pub(crate) fn of<'a>(&self, state: &'a Value) -> Option<Redacted<'a>> {
        let full = state.get(self.stored).as_str()?;
        let shown = state.get(self.shown).as_str()?;
        Some(Redacted { shown, full })
    }

    /// Puts the full text back into a state or plan that came from the CLI.
    pub(crate) fn restore(&self, state: &mut Value) {
        if let Some(redacted) = self.of(state) {
            let full = Value::from(redacted.full);
            state.insert(self.shown, full);
            state.insert(self.stored, Value::Null);
        }
    }

    /// Redacts a state or plan for the CLI, which last saw `prior`.
    pub(crate) fn apply(&self, state: &mut Value, prior: &Value) {
        let text = match state.get(self.shown) {
            Value::String(text) => text.clone(),
            // The final plan may give `stored` a value only if this one left it unknown.
            Value::Unknown if state.get(self.stored).is_null() => {
                return state.insert(self.stored, Value::Unknown);
            }
            _ => return,
        };
        let shown = match self.of(prior) {
            Some(prior) if prior.full == text => Some(prior.shown.to_owned()),
            prior => (self.redact)(&text, prior),
        };
        if let Some(shown) = shown {
            state.insert(self.shown, Value::String(shown));
            state.insert(self.stored, Value::String(text));
        }
    }

    /// Whether `planned` has a `stored` value that the configuration lacks.
    pub(crate) fn affects(&self, planned: &Value) -> bool {
        !planned.get(self.shown).is_null() && !planned.get(self.stored).is_null()
    }
}
