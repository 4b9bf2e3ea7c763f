//! gRPC errors, as the gateway words them.

use std::fmt;

use serde_json::json;

use crate::Reply;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Unknown = 2,
    InvalidArgument = 3,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    FailedPrecondition = 9,
    Aborted = 10,
    OutOfRange = 11,
    Internal = 13,
    Unauthenticated = 16,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

/// Returns an error with a [`Code`] and a formatted message.
macro_rules! refuse {
    ($code:ident, $($message:tt)+) => {
        return Err($crate::argocd::error::Code::$code.because(format!($($message)+)))
    };
}
pub(super) use refuse;

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

impl Error {
    /// Kubernetes refusing a write from a stale copy of `object`.
    pub fn conflict(object: &str) -> Self {
        Code::Aborted.because(format!(
            "Operation cannot be fulfilled on {object}: the object has been modified; \
             please apply your changes to the latest version and try again"
        ))
    }

    /// The refusal to create what exists with other values at `keys`.
    pub fn different(what: &str, keys: &[String]) -> Self {
        Code::InvalidArgument.because(format!(
            "existing {what} spec is different; use upsert flag to force update; \
             difference in keys {:?}",
            keys.join(",")
        ))
    }

    /// The answer that hides whether an object exists.
    pub fn denied() -> Self {
        Code::PermissionDenied.because("permission denied")
    }

    /// Adds what the server was doing.
    pub fn within(self, doing: &str) -> Self {
        self.code.because(format!("{doing}: {}", self.message))
    }

    /// Like [`Self::within`], but the server's own coded errors reach the client bare.
    pub fn unless_coded(self, doing: &str) -> Self {
        if self.code == Code::Unknown { self.within(doing) } else { self }
    }

    /// The error as the server quotes it when it came from the repository server.
    pub fn relayed(&self) -> String {
        format!("rpc error: code = {:?} desc = {}", self.code, self.message)
    }

    pub fn reply(&self) -> Reply {
        let status = match self.code {
            Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => 400,
            Code::Unauthenticated => 401,
            Code::PermissionDenied => 403,
            Code::NotFound => 404,
            Code::AlreadyExists | Code::Aborted => 409,
            Code::Unknown | Code::Internal => 500,
        };
        let message = &self.message;
        Reply::json(status, &json!({"error": message, "code": self.code as u8, "message": message}))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
