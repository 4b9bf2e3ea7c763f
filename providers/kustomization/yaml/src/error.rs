//! What goes wrong, and where.

use std::fmt;

/// A document that cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong. It may name a key but never quotes a value, which may be a secret.
    pub message: String,
    /// The line in the whole file, from 1; 0 if unknown.
    pub line: u32,
}

/// The result of reading or writing.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn at(line: u32, message: impl Into<String>) -> Self {
        Self { message: message.into(), line }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.message),
            line => write!(f, "line {line}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}
