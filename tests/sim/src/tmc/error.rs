//! Errors in the form of the service's gRPC gateway.

use std::fmt;

use serde_json::json;

use crate::Reply;

pub type Result<T> = std::result::Result<T, Error>;

/// An error reply with a gRPC `code`, for a [`Fault`](crate::Fault).
pub fn error_reply(status: u16, code: u8, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message, "code": code, "message": message}))
}

/// The rate limiter's 429.
pub fn throttled() -> Reply {
    error_reply(429, 8, "the call is rejected due to rate limiting, please retry later.")
}

#[derive(Debug)]
pub struct Error {
    status: u16,
    code: u8,
    message: String,
}

impl Error {
    pub fn new(status: u16, code: u8, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, 3, message)
    }

    pub fn precondition(message: impl Into<String>) -> Self {
        Self::new(400, 9, message)
    }

    pub fn missing(what: &str, name: &str) -> Self {
        Self::new(404, 5, format!("{what} {name:?} not found"))
    }

    pub fn reply(&self) -> Reply {
        error_reply(self.status, self.code, &self.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
