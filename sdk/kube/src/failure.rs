//! Why a request failed, in words that hold no secret.

use std::fmt;

use interlock::Error;
use serde::Deserialize;

/// A longer cause quotes a whole patch or object, which may be sensitive whatever its kind.
const LONGEST_WITH_VALUE: usize = 300;

/// The API server's refusal: the cause inside the [`Error`] of a request with an error reply.
#[derive(Clone, Debug)]
pub struct Status {
    /// The HTTP status.
    pub code: u16,
    /// The server's word for it, such as `AlreadyExists`.
    pub reason: String,
    /// Its explanation.
    pub message: String,
    /// The fields to blame.
    pub causes: Vec<Cause>,
    /// The name of the object that the reply is about, if any.
    object: String,
}

/// One field that the server objects to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// Such as `FieldValueInvalid`.
    pub reason: String,
    /// What is wrong.
    pub message: String,
    /// The field's path.
    pub field: String,
}

/// The cause inside the [`Error`] of a request that got no reply.
#[derive(Clone, Debug)]
pub struct NoReply {
    pub(crate) message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    reason: String,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    name: String,
    causes: Vec<Cause>,
}

impl Status {
    /// The refusal behind `error`, if there was one.
    pub fn of(error: &Error) -> Option<&Self> {
        error.find()
    }

    /// Whether the server says that the object called `name` does not exist. A route that it does
    /// not serve is a 404 too, and so is a gateway's unknown cluster; neither is about the object.
    pub fn is_missing(&self, name: &str) -> bool {
        self.code == 404 && !name.is_empty() && self.object == name
    }

    /// Whether this is a 404 for a route rather than for any object.
    pub fn is_unknown_route(&self) -> bool {
        self.code == 404 && self.object.is_empty()
    }

    /// Whether an admission or conversion webhook could not be asked.
    pub fn is_webhook_down(&self) -> bool {
        self.code >= 500
            && (self.message.contains("failed calling webhook")
                || self.message.contains("conversion webhook for"))
    }

    /// Server-side apply answers 500 to a faulty manifest.
    pub(crate) fn is_manifests_fault(&self) -> bool {
        self.message.contains("failed to create typed")
    }

    pub(crate) fn parse(code: u16, body: &[u8], is_confidential: bool) -> Self {
        let Body { reason, mut message, details } =
            serde_json::from_slice(body).unwrap_or_default();
        let Details { name, mut causes } = details;
        for cause in &mut causes {
            if is_confidential || cause.field == "patch" || cause.message.len() > LONGEST_WITH_VALUE
            {
                cause.message = without_value(&cause.message);
            }
        }
        if code == 422 && !causes.is_empty() {
            let lines = causes.iter().map(|cause| format!("{}: {}", cause.field, cause.message));
            message = lines.collect::<Vec<_>>().join("\n");
        } else if is_confidential && matches!(code, 400 | 422 | 500) {
            let end =
                [", got ", "Invalid value"].iter().filter_map(|mark| message.find(mark)).min();
            message.truncate(end.unwrap_or(message.len()));
        }
        Self { code, reason, message, causes, object: name }
    }
}

/// Cuts the value out of `Invalid value: VALUE: why`, and a diff off the end of any message.
fn without_value(message: &str) -> String {
    let message = message.lines().next().unwrap_or_default();
    let Some((label, rest)) = message.split_once(": ").filter(|(l, _)| l.ends_with(" value"))
    else {
        return message.to_owned();
    };
    let mut depth = 0_usize;
    let mut in_quotes = false;
    let mut escaped = false;
    let end = rest.bytes().position(|byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' if in_quotes => escaped = true,
            b'"' => in_quotes = !in_quotes,
            _ if in_quotes => {}
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            b':' => return depth == 0,
            _ => {}
        }
        false
    });
    format!("{label}{}", end.map_or("", |end| &rest[end..]))
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The API server answered {}", self.code)?;
        if !self.reason.is_empty() {
            write!(f, " {}", self.reason)?;
        }
        if !self.message.is_empty() && self.message != self.reason {
            write!(f, ": {}", self.message)?;
        }
        Ok(())
    }
}

impl fmt::Display for NoReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Status {}
impl std::error::Error for NoReply {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_cut_and_reasons_stay() {
        for (message, kept) in [
            (r#"Invalid value: "a\": b": field is immutable"#, "Invalid value: field is immutable"),
            (r#"Invalid value: v1.X{A:"}", B:[]int{1}}: no: never"#, "Invalid value: no: never"),
            (r#"Duplicate value: "hunter2""#, "Duplicate value"),
            (r#"Invalid value: "cut off: hunter2"#, "Invalid value"),
            ("Forbidden: spec is immutable\n- hunter2", "Forbidden: spec is immutable"),
        ] {
            assert_eq!(without_value(message), kept);
        }
    }

    #[test]
    fn only_a_404_that_names_the_object_means_that_it_is_missing() {
        let missing = |body: &str| Status::parse(404, body.as_bytes(), false).is_missing("web");
        assert!(missing(r#"{"reason":"NotFound","details":{"name":"web","kind":"pods"}}"#));
        assert!(!missing(r#"{"reason":"NotFound","details":{}}"#));
        assert!(!missing(r#"{"reason":"NotFound","details":{"name":"c-1","kind":"clusters"}}"#));
        assert!(!missing("404 page not found"));
    }
}
