//! Text that must reach no log or diagnostic.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use crate::schema::Type;
use crate::{Attribute, Result, Value, log};

/// A password, token or key.
///
/// Making one masks its text in all later logs and diagnostics. It has no `Display` or
/// `Serialize`, so [`expose`](Self::expose) is the only way out. As a field it is a sensitive
/// attribute, which state still holds in clear.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps and masks `text`.
    pub fn new(text: impl AsRef<str>) -> Self {
        log::mask_from_now_on(text.as_ref());
        Self(text.as_ref().into())
    }

    /// The text.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// An optional argument, unless it is blank. Space round it is kept, as a password may need.
    pub fn given(secret: &Option<Self>) -> Option<&Self> {
        secret.as_ref().filter(|secret| !secret.0.trim().is_empty())
    }

    /// The secret without the space round it, such as the line end of a token read from a file.
    #[must_use]
    pub fn trimmed(&self) -> Self {
        Self::new(self.0.trim())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(***)")
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl Attribute for Secret {
    type Plain = Self;
    const SENSITIVE: bool = true;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self> {
        String::decode(value).map(Self::new)
    }

    fn encode(&self) -> Value {
        self.expose().into()
    }
}

/// `bytes` bytes from the operating system's generator, as lower-case hex.
pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A random (version 4) UUID.
pub fn random_uuid() -> Result<String> {
    let mut random = [0; 16];
    getrandom::fill(&mut random)?;
    Ok(uuid::Builder::from_random_bytes(random).into_uuid().to_string())
}
