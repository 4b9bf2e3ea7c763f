//! Whole requests and replies.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::stream::Stream;

/// A request as it arrived.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// The path, still percent-encoded.
    pub path: String,
    /// What followed the `?`, still percent-encoded.
    pub query: String,
    /// Every header, with its name in lower case.
    pub headers: Vec<(String, String)>,
    /// The body, as text.
    pub body: String,
}

impl Request {
    /// The path and the query, as they were sent.
    pub fn target(&self) -> String {
        let mark = if self.query.is_empty() { "" } else { "?" };
        format!("{}{mark}{}", self.path, self.query)
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.header_values(name).first().copied()
    }

    /// Every value of a header, in order.
    pub fn header_values(&self, name: &str) -> Vec<&str> {
        let named = self.headers.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.as_str()).collect()
    }

    /// The first value of a query parameter, decoded.
    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters(name).into_iter().next()
    }

    /// Every value of a query parameter, decoded, in order.
    pub fn parameters(&self, name: &str) -> Vec<String> {
        let pairs = self.query.split('&').filter_map(|pair| pair.split_once('='));
        let values =
            pairs.filter(|(key, _)| *key == name).map(|(_, value)| value.replace('+', " "));
        values.map(|value| percent_decode_str(&value).decode_utf8_lossy().into_owned()).collect()
    }

    /// The body as JSON.
    pub fn json(&self) -> serde_json::Result<Value> {
        serde_json::from_str(&self.body)
    }
}

/// A reply to send.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// Headers besides `Date` and `Content-Length`.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: String,
    /// The body instead, if it is sent as it is made.
    pub(crate) stream: Option<Stream>,
}

impl Reply {
    /// A reply with no headers and no body.
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: String::new(), stream: None }
    }

    /// A 200 whose body lasts until the sender of `chunks` is dropped.
    pub(crate) fn stream(chunks: UnboundedReceiver<String>) -> Self {
        Self { stream: Some(Stream::new(chunks)), ..Self::status(200) }
    }

    /// A JSON reply.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::typed(status, "application/json", &body.to_string())
    }

    /// A plain-text reply.
    pub fn text(status: u16, body: &str) -> Self {
        Self::typed(status, "text/plain; charset=utf-8", body)
    }

    /// A page, as from a proxy.
    pub fn html(status: u16, body: &str) -> Self {
        Self::typed(status, "text/html; charset=utf-8", body)
    }

    /// Adds a header, as in `Reply::status(429).header("Retry-After", "1")`.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    fn typed(status: u16, content_type: &str, body: &str) -> Self {
        Self { body: body.to_owned(), ..Self::status(status) }.header("Content-Type", content_type)
    }
}
