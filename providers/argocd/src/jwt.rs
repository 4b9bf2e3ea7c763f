//! What a token says about itself. Only the server can verify it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use interlock::{Error, Result, Secret};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Claims {
    pub sub: String,
    pub jti: Option<String>,
    pub iat: Option<i64>,
    pub exp: Option<i64>,
}

impl Claims {
    pub fn of(token: &Secret) -> Result<Self> {
        jsonwebtoken::dangerous::insecure_decode_claims(token.expose())
            .map_err(|_| Error::new("The server gave a token that is not a JWT"))
    }

    /// For a token that was just issued. It does not depend on this machine's clock.
    pub fn lifetime(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.exp?.checked_sub(self.iat?)?.try_into().ok()?))
    }

    pub fn time_left(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.exp?.saturating_sub(now()).try_into().unwrap_or(0)))
    }
}

pub fn now() -> i64 {
    unix_seconds(SystemTime::now())
}

pub fn unix_seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}
