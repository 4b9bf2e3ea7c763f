//! A reply, read whole.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::StatusCode;
use http::header::HeaderMap;
use hyper_util::rt::TokioIo;
use interlock::{Error, Result};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

/// A connection that has switched protocols.
pub type Upgraded = TokioIo<hyper::upgrade::Upgraded>;

/// A service's reply. Clones are cheap.
#[derive(Clone)]
pub struct Reply(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    /// The method and path that were asked for.
    pub route: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub confidential: bool,
    pub received: Instant,
    pub upgraded: Mutex<Option<hyper::upgrade::Upgraded>>,
}

impl Reply {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.0.status.as_u16()
    }

    /// The first header called `name`, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers.get(name)?.to_str().ok()
    }

    /// All the headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.0.headers
    }

    /// Takes the connection of a [`websocket`](crate::Request::websocket) request.
    pub fn upgraded(&self) -> Result<Upgraded> {
        let upgraded = self.0.upgraded.lock().take().ok_or_else(|| {
            Error::new(format!("{} did not switch protocols", self.0.route))
                .hint("A proxy in between may not pass WebSockets on.")
        })?;
        Ok(TokioIo::new(upgraded))
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.0.body
    }

    /// The body as a `T`. It is logged only now, when any `Secret` in `T` has been masked.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        self.checked(serde_json::from_slice(self.bytes()))
    }

    /// Like [`json`](Self::json), with null members taken as absent, so that `#[serde(default)]` covers them.
    pub fn json_without_nulls<T: DeserializeOwned>(&self) -> Result<T> {
        self.checked(serde_json::from_slice(self.bytes()).and_then(|mut body| {
            drop_nulls(&mut body);
            serde_json::from_value(body)
        }))
    }

    fn checked<T>(&self, parsed: serde_json::Result<T>) -> Result<T> {
        let parsed = parsed.map_err(|error| {
            let route = &self.0.route;
            let line = error.line();
            let column = error.column();
            match error {
                _ if self.is_html() => {
                    Error::new(format!("{route} gave an HTML page instead of JSON")).hint(
                        "A proxy, a login page or the web interface answered. Check the address \
                         and its path.",
                    )
                }
                // serde's message can quote the body.
                _ if self.0.confidential => Error::new(format!(
                    "{route} gave an unexpected reply (line {line}, column {column})"
                )),
                _ => Error::new(error.to_string())
                    .context(format!("{route} gave an unexpected reply")),
            }
        })?;
        if !self.0.confidential {
            tracing::trace!(route = self.0.route, body = %String::from_utf8_lossy(self.bytes()), "Reply body");
        }
        Ok(parsed)
    }

    /// A top-level member of a JSON body, matched in any case; null if there is none.
    pub fn member(&self, name: &str) -> Value {
        let members: serde_json::Map<String, Value> =
            serde_json::from_slice(self.bytes()).unwrap_or_default();
        members.into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).unwrap_or_default().1
    }

    /// The service's clock when it replied, to the second.
    pub fn date(&self) -> Option<SystemTime> {
        httpdate::parse_http_date(self.header("date")?).ok()
    }

    /// The time since the reply arrived. A shared one can be old.
    pub fn age(&self) -> Duration {
        self.0.received.elapsed()
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.delay_until(self.header("retry-after")?)
    }

    /// Reads a number of seconds, or an HTTP date or RFC 3339 time on the service's clock, as a
    /// delay from this reply. `None` if it is none of these, or past.
    pub fn delay_until(&self, text: &str) -> Option<Duration> {
        let text = text.trim();
        if let Ok(seconds) = text.parse() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
        let rfc_3339 = || {
            let seconds = text.parse::<jiff::Timestamp>().ok()?.as_second();
            UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().ok()?))
        };
        httpdate::parse_http_date(text)
            .ok()
            .or_else(rfc_3339)?
            .duration_since(self.date().unwrap_or_else(SystemTime::now))
            .ok()
    }

    /// [`delay_until`](Self::delay_until) for a member such as `expires_in`, be it number or text.
    pub fn delay_in(&self, member: &str) -> Option<Duration> {
        match self.member(member) {
            Value::String(text) => self.delay_until(&text),
            other => self.delay_until(&other.to_string()),
        }
    }

    /// Whether the body is a web page, as from a proxy.
    pub fn is_html(&self) -> bool {
        self.bytes().trim_ascii_start().starts_with(b"<")
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            for member in members.values_mut() {
                drop_nulls(member);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                drop_nulls(element);
            }
        }
        _ => {}
    }
}
