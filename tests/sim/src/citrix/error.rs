//! Refusals, in both of the API's error bodies.

use std::fmt;

use serde_json::json;

use crate::Reply;

/// An error in today's body, for a [`Fault`](crate::Fault).
pub fn error_reply(status: u16, detail: &str) -> Reply {
    Reply::json(status, &json!({"type": "about:blank", "detail": detail, "parameters": []}))
}

/// An error in the body of the `/techpreview` API.
pub fn old_error_reply(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"ErrorMessage": message}))
}

/// A 429 that gives its wait as the `retryDelay` parameter, with no `Retry-After`.
pub fn throttled(seconds: u64) -> Reply {
    let parameters = json!([{"name": "retryDelay", "value": seconds.to_string()}]);
    let detail = "Too many requests.";
    Reply::json(429, &json!({"type": "about:blank", "detail": detail, "parameters": parameters}))
}

#[derive(Clone, Debug)]
pub struct Error {
    pub status: u16,
    pub detail: String,
}

pub type Result<T> = std::result::Result<T, Error>;

pub const MISSING: &str = "Object does not exist.";

impl Error {
    pub fn new(status: u16, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into() }
    }

    pub fn missing() -> Self {
        Self::new(404, MISSING)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Error {}
