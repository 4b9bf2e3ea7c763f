//! What a token says about itself. Only its issuer can verify that.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use interlock::{Error, Result, Secret};
use serde::Deserialize;

/// The registered claims of a JWT. Times are in Unix seconds.
#[derive(Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Claims {
    /// Whom it is for.
    pub sub: String,
    /// Its id.
    pub jti: Option<String>,
    /// When it was issued.
    pub iat: Option<i64>,
    /// When it expires.
    pub exp: Option<i64>,
}

impl Claims {
    /// Reads the claims without checking the signature.
    pub fn of(token: &Secret) -> Result<Self> {
        jsonwebtoken::dangerous::insecure_decode_claims(token.expose())
            .map_err(|_| Error::new("The server gave a token that is not a JWT"))
    }

    /// From issue to expiry. For a new token it is the time left, whatever this machine's clock says.
    pub fn lifetime(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.exp?.checked_sub(self.iat?)?.try_into().ok()?))
    }

    /// The time left by this machine's clock, if the token expires.
    pub fn time_left(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.exp?.saturating_sub(now()).try_into().unwrap_or(0)))
    }
}

/// The present, as claims count time.
pub fn now() -> i64 {
    unix_seconds(SystemTime::now())
}

/// `time`, as claims count it.
pub fn unix_seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}
