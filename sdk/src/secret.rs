//! Text that must reach no log or diagnostic.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use crate::log::Kind;
use crate::schema::Type;
use crate::{Attribute, Result, Value, log};

/// A password, token or key.
///
/// Making one masks its text in all later logs and diagnostics. It has no `Display` or
/// `Serialize`, so [`expose`](Self::expose) is the only way out. As a field it is a sensitive
/// attribute, which state still holds in clear.
///
/// One that is made on a thread that the provider started itself is masked once a call exposes
/// it. [`Cx::blocking`](crate::Cx::blocking) has no such delay.
///
/// ```
/// let (cx, _) = interlock::Cx::for_test();
/// let token = interlock::Secret::new("correct-horse");
/// assert!(!cx.masked(&format!("Bad token {}", token.expose())).contains("horse"));
/// ```
#[derive(Clone)]
pub struct Secret {
    text: Arc<str>,
    /// Whether it was made where a masker could be told.
    is_masked: bool,
}

/// Says whether this thread has a masker.
fn mask(text: &str, kind: Kind) -> bool {
    let Some(masker) = log::attached_masker() else { return false };
    masker.add(text, kind);
    true
}

impl Secret {
    /// Wraps and masks `text`.
    pub fn new(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        Self { text: text.into(), is_masked: mask(text, Kind::Credential) }
    }

    /// Masks `text` in all later logs and diagnostics, for a credential that need not be kept.
    pub fn mask(text: &str) {
        mask(text, Kind::Credential);
    }

    /// The text.
    pub fn expose(&self) -> &str {
        if !self.is_masked {
            mask(&self.text, Kind::Credential);
        }
        &self.text
    }

    /// An optional argument, unless it is blank. Space round it is kept, as a password may need.
    pub fn given(secret: &Option<Self>) -> Option<&Self> {
        secret.as_ref().filter(|secret| !secret.text.trim().is_empty())
    }

    /// A password without the line end that `echo` or a heredoc adds. Any space in it stays.
    #[must_use]
    pub fn without_line_end(&self) -> Self {
        Self::new(self.text.trim_end_matches(['\r', '\n']))
    }

    /// The secret without the space round it, such as the line end of a token read from a file.
    #[must_use]
    pub fn trimmed(&self) -> Self {
        Self::new(self.text.trim())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Secret {}

impl Hash for Secret {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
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
        // The server has masked it already, knowing whether it is a field or an entry of a map.
        let text = String::decode(value)?;
        Ok(Self { is_masked: mask(&text, Kind::Data), text: text.into() })
    }

    fn encode(&self) -> Value {
        self.expose().into()
    }
}

/// `bytes` bytes from the operating system's generator, as lower-case hex.
pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)?;
    Ok(crate::text::hex(&random))
}

/// A random (version 4) UUID.
pub fn random_uuid() -> Result<String> {
    let mut random = [0; 16];
    getrandom::fill(&mut random)?;
    Ok(uuid::Builder::from_random_bytes(random).into_uuid().to_string())
}

#[cfg(test)]
mod tests {
    use tracing::subscriber::{NoSubscriber, with_default};

    use super::*;
    use crate::Cx;

    #[tokio::test]
    async fn a_secret_is_masked_in_a_test_under_any_subscriber_and_from_any_thread() -> Result<()> {
        let (cx, _) = Cx::for_test();
        with_default(NoSubscriber::default(), || Secret::new("made-here"));
        serde_json::from_str::<Secret>("\"in-a-reply\"")?;
        cx.blocking(|| Ok(Secret::new("while-blocking"))).await?;
        let foreign = std::thread::spawn(|| Secret::new("own-thread")).join().unwrap();
        let text = format!("made-here in-a-reply while-blocking {}", foreign.expose());
        assert_eq!(cx.masked(&text), "*** *** *** ***");

        let elsewhere = std::thread::spawn(|| Cx::for_test().0.masked("made-here"));
        assert_eq!(elsewhere.join().unwrap(), "made-here");
        Ok(())
    }
}
