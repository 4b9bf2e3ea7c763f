//! An HTTP client that any number of calls can share.
//!
//! A [`Client`] cannot be changed once built. Headers belong to one [`Request`], and credentials
//! are an immutable set that is replaced whole. Each request passes, in this order: sharing of
//! identical reads, retries, the shared slow-down and cap, credentials, the log, and the wire.

mod auth;
mod client;
mod diagnose;
mod failure;
mod gone;
pub mod jwt;
mod reply;
mod request;
mod send;
mod throttle;
mod transport;

pub use auth::{Credentials, SignIn, SignInError};
pub use client::{Builder, Client, Settings};
pub use failure::{Failure, Verdict};
pub use http::Method;
pub use http::header::HeaderMap;
pub use interlock::Tls;
pub use reply::{Reply, Upgraded};
pub use request::{Request, Written};
pub use url::Url;

use http::header::{HeaderName, HeaderValue};
use interlock::{Error, Result};

/// A header from users' text. The error does not quote the value, which may be secret.
fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let parsed_name = HeaderName::try_from(name)
        .map_err(|_| Error::new(format!("{name:?} is not a header name")))?;
    let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| {
        Error::new(format!(
            "The value for header {name} has a line break or another control character"
        ))
    })?;
    Ok((parsed_name, value))
}
