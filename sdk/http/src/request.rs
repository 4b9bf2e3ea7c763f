//! One request, with everything that is its own.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{CONTENT_TYPE, HeaderMap};
use hyper::body::Bytes;
use interlock::{Cx, Effect, Error, Result, Secret};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use url::Url;

use crate::auth::Auth;
use crate::failure::Rule;
use crate::transport::Reading;
use crate::{Client, Method, Reply, Verdict};

/// Everything but unreserved characters and `$`, which some routes use and none gives a meaning.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'$');

/// What makes two reads identical.
pub(crate) type SharedRead = (Url, Vec<(String, Vec<u8>)>, usize);

/// A request being put together. A mistake in it is reported by [`send`](Self::send).
#[must_use = "a request does nothing until it is sent"]
pub struct Request<'a> {
    pub(crate) client: &'a Client,
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<Bytes>,
    pub(crate) rule: Option<Rule>,
    pub(crate) note: Option<String>,
    pub(crate) confidential: bool,
    pub(crate) idempotent: bool,
    pub(crate) reading: Reading,
    pub(crate) retry_limit: Duration,
    pub(crate) timeout: Duration,
    is_read: bool,
    max_age: Option<Duration>,
    fresh: bool,
    mistake: Option<Error>,
}

/// How a write came to be known as done.
pub enum Written<T> {
    /// The service said so.
    Replied(Reply),
    /// Its reply was lost, and the caller's check found this.
    Found(T),
}

impl<'a> Request<'a> {
    pub(crate) fn new(client: &'a Client, method: Method, route: &[&str]) -> Self {
        let mut url = client.base().clone();
        if !route.is_empty() {
            let segments =
                route.iter().map(|segment| format!("/{}", utf8_percent_encode(segment, ESCAPED)));
            url.set_path(
                &(url.path().trim_end_matches('/').to_owned() + &segments.collect::<String>()),
            );
        }
        // No escaping keeps these from changing the route.
        let unusable = route.iter().find(|segment| matches!(**segment, "" | "." | ".."));
        Self {
            client,
            idempotent: matches!(method, Method::GET | Method::HEAD),
            is_read: matches!(method, Method::GET | Method::HEAD),
            method,
            url,
            headers: HeaderMap::new(),
            body: None,
            rule: None,
            note: None,
            confidential: matches!(client.auth, Auth::SigningIn),
            reading: Reading::Whole,
            retry_limit: client.shared.config.retry_limit,
            timeout: client.shared.config.timeout,
            max_age: None,
            fresh: false,
            mistake: unusable
                .map(|segment| Error::new(format!("{segment:?} cannot be a name in a URL"))),
        }
    }

    /// Leaves the colons of the route unescaped, as a custom method such as `items:search` needs.
    pub fn literal_colons(mut self) -> Self {
        let path = self.url.path().replace("%3A", ":");
        self.url.set_path(&path);
        self
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        // Not every server reads `+` as a space.
        let query = self.url.query().map(|query| query.replace('+', "%20"));
        self.url.set_query(query.as_deref());
        self
    }

    /// Sets a header of this request alone.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match crate::header(name, value) {
            Ok((name, value)) => _ = self.headers.insert(name, value),
            Err(mistake) => self.mistake = Some(mistake),
        }
        self
    }

    /// Sets `Authorization: Basic`.
    pub fn basic_auth(self, user: &str, password: &Secret) -> Self {
        let encoded = Secret::new(STANDARD.encode(format!("{user}:{}", password.expose())));
        self.header("Authorization", &format!("Basic {}", encoded.expose()))
    }

    /// Sets a body of any type.
    pub fn body(mut self, content_type: &'static str, body: Vec<u8>) -> Self {
        self.body = Some(body.into());
        self.header(CONTENT_TYPE.as_str(), content_type)
    }

    /// Sets a JSON body.
    pub fn json(self, body: &impl Serialize) -> Self {
        match serde_json::to_vec(body) {
            Ok(body) => self.body("application/json", body),
            Err(error) => Self { mistake: Some(error.into()), ..self },
        }
    }

    /// Sets a form body.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let form =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", form.into_bytes())
    }

    /// Adds a sentence, such as a trace id, to any failure of this request.
    pub fn note(self, sentence: String) -> Self {
        Self { note: Some(sentence), ..self }
    }

    /// Keeps the query and both bodies out of the log: for any route that carries a secret.
    pub fn confidential(self) -> Self {
        Self { confidential: true, ..self }
    }

    /// Says that this write may safely happen twice, so that it is retried like a read.
    pub fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }

    /// Says that this request changes nothing whatever its method, so that it is retried, shared
    /// and cancelled like a read.
    pub fn read_only(self) -> Self {
        Self { is_read: true, idempotent: true, ..self }
    }

    /// How long this request is retried, instead of the client's limit.
    pub fn retry_limit(self, retry_limit: Duration) -> Self {
        Self { retry_limit, ..self }
    }

    /// How long one attempt may take, instead of the client's limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Returns a redirect as the reply, and does not follow it.
    pub fn take_redirect(self) -> Self {
        Self { reading: Reading::Redirect, ..self }
    }

    /// Ends the reply of a stream at the first line end that nothing follows yet.
    pub fn first_lines(self) -> Self {
        Self { reading: Reading::FirstLines, ..self }
    }

    /// Asks for a WebSocket that speaks `protocol`. See [`Reply::upgraded`].
    pub fn websocket(self, protocol: &str) -> Self {
        // The key only keeps caches from answering, so it need not be secret.
        let key = STANDARD.encode(fastrand::u128(..).to_le_bytes());
        Self { reading: Reading::Upgrade, ..self }
            .header("Connection", "Upgrade")
            .header("Upgrade", "websocket")
            .header("Sec-WebSocket-Version", "13")
            .header("Sec-WebSocket-Key", &key)
            .header("Sec-WebSocket-Protocol", protocol)
    }

    /// Overrules the client's handling of error replies; `None` leaves a reply to it.
    pub fn rule(self, rule: impl Fn(&Reply) -> Option<Verdict> + Send + Sync + 'static) -> Self {
        Self { rule: Some(Arc::new(rule)), ..self }
    }

    /// Lets this read use the reply to an identical one that is under way or less than `max_age`
    /// old. A write through this client drops the replies on, above and below its path.
    pub fn shared(self, max_age: Duration) -> Self {
        Self { max_age: Some(max_age), ..self }
    }

    /// Makes a [`shared`](Self::shared) read ask the service anew. Its reply still serves others.
    pub fn fresh(self) -> Self {
        Self { fresh: true, ..self }
    }

    /// Sends the request, with retries, and returns a 2xx reply. For any other outcome see
    /// [`Failure`](crate::Failure).
    ///
    /// Ctrl-C ends a read at once. A write that is already on its way is awaited, so that its
    /// result is not lost.
    pub async fn send(self, cx: &Cx) -> Result<Reply> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        let reads = &self.client.shared.reads;
        let max_age = if self.is_write() { None } else { self.max_age };
        match max_age {
            Some(max_age) if self.fresh => {
                reads.fresh(cx, self.identity(), max_age, self.boxed(cx)).await
            }
            Some(max_age) => reads.get(cx, self.identity(), max_age, self.boxed(cx)).await,
            None => self.boxed(cx).await,
        }
    }

    /// Sends a write that must happen only once. When its outcome is unknown, `check` looks for
    /// its effect, even after Ctrl-C, and the write is sent again only if that finds nothing.
    pub async fn send_checked<T, F>(self, cx: &Cx, check: impl Fn(Cx) -> F) -> Result<Written<T>>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        let config = &self.client.shared.config;
        let mut retrier = cx.retrier(self.retry_limit);
        loop {
            let failure = match self.boxed(cx).await {
                Err(failure) if failure.effect() == Effect::InDoubt => failure,
                result => return result.map(Written::Replied),
            };
            // The pause comes first, to let a write that is still running show.
            let paused = retrier.after(failure.clone()).await;
            match check(cx.uninterrupted(config.timeout + config.retry_limit)).await {
                Ok(Some(found)) => return Ok(Written::Found(found)),
                Ok(None) => paused?,
                Err(error) => {
                    return Err(failure.hint(format!("Whether it took effect is unknown: {error}")));
                }
            }
        }
    }

    /// Inline, the whole exchange would be part of every caller's future, several times over.
    fn boxed<'b>(&'b self, cx: &'b Cx) -> Pin<Box<dyn Future<Output = Result<Reply>> + Send + 'b>> {
        Box::pin(self.retrying(cx))
    }

    pub(crate) fn is_write(&self) -> bool {
        !self.is_read
    }

    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.url.path())
    }

    fn identity(&self) -> SharedRead {
        let headers =
            self.headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().to_vec()));
        // Clones of a client may carry different credentials, and so see different things.
        let who = match &self.client.auth {
            Auth::None | Auth::SigningIn => 0,
            Auth::Fixed(credentials) => Arc::as_ptr(credentials).addr(),
            Auth::Session(session) => Arc::as_ptr(session).addr(),
        };
        (
            self.url.clone(),
            headers
                .chain([(self.method.to_string(), self.body.as_deref().unwrap_or_default().into())])
                .collect(),
            who,
        )
    }
}
