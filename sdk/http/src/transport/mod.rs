//! One exchange on the wire, with what servers have come to expect of Go's client.

mod connect;

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use http::header::{
    ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, LOCATION, PROXY_AUTHORIZATION,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::upgrade::Upgraded;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use interlock::{Result, Tls};
use rustls::pki_types::ServerName;
use url::Url;

use self::connect::Connector;
pub use self::connect::{Proxy, Route};

/// Under the idle limit of common proxies, so that a write seldom meets a dying connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

/// A pool of connections to one origin.
#[derive(Clone)]
pub struct Transport {
    pool: legacy::Client<Connector, Full<Bytes>>,
    pub route: Route,
}

/// Why an attempt has no reply.
pub enum NoReply {
    /// No byte of the request was sent.
    Connect(Box<dyn std::error::Error + Send + Sync>),
    Broken(Box<dyn std::error::Error + Send + Sync>),
    TimedOut(std::time::Duration),
    TooLarge,
}

/// How much of a reply a request wants.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Whole,
    /// A redirect is the reply, and is not followed.
    Redirect,
    /// Up to the first line end that nothing follows yet.
    FirstLines,
    /// The connection itself, once the server has switched protocols.
    Upgrade,
}

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub reading: Reading,
    pub max_reply_bytes: usize,
}

pub struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub upgraded: Option<Upgraded>,
}

impl Transport {
    pub fn new(route: Route, tls: &Tls, server_name: Option<ServerName<'static>>) -> Result<Self> {
        let mut tls = tls.client_config()?;
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        let connector = Connector { route: route.clone(), tls: Arc::new(tls), server_name };
        let pool = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            // Some appliances match header names by case, or write their own loosely.
            .http1_title_case_headers(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .build(connector);
        Ok(Self { pool, route })
    }

    pub async fn exchange(&self, mut request: Outgoing) -> Result<Received, NoReply> {
        self.add_usual_headers(&mut request);
        let mut response = self.send(&request).await?;
        for _ in 0..MAX_REDIRECTS {
            let Some(url) = redirect(&request, &response) else { break };
            request.url = url;
            response = self.send(&request).await?;
        }
        let mut upgraded = None;
        if request.reading == Reading::Upgrade
            && response.status() == StatusCode::SWITCHING_PROTOCOLS
        {
            upgraded = Some(hyper::upgrade::on(&mut response).await.map_err(broken)?);
        }
        let (head, body) = response.into_parts();
        let stops_early = request.reading == Reading::FirstLines && head.status.is_success();
        let limit = request.max_reply_bytes;
        let mut body = read(body, limit, |read| stops_early && read.ends_with(b"\n")).await?;
        let encoding = head.headers.get(CONTENT_ENCODING).map(HeaderValue::as_bytes);
        if encoding.is_some_and(|name| name.eq_ignore_ascii_case(b"gzip")) && !body.is_empty() {
            body = decompress(&body, limit)?;
        }
        Ok(Received { status: head.status, headers: head.headers, body, upgraded })
    }

    fn add_usual_headers(&self, request: &mut Outgoing) {
        let headers = &mut request.headers;
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        if matches!(request.reading, Reading::Whole | Reading::Redirect) {
            headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip"));
        }
        // Windows' HTTP server answers 411 without it, even if there is no body.
        if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, request.body.len().into());
        }
        if let Route::Proxy(proxy) = &self.route
            && !proxy.is_socks()
            && request.url.scheme() == "http"
            && let Some(authorization) = proxy.authorization()
        {
            headers.insert(PROXY_AUTHORIZATION, authorization);
        }
    }

    async fn send(&self, request: &Outgoing) -> Result<http::Response<Incoming>, NoReply> {
        let mut message = http::Request::new(Full::new(request.body.clone()));
        *message.method_mut() = request.method.clone();
        *message.uri_mut() =
            request.url.as_str().parse().map_err(|error| NoReply::Connect(Box::new(error)))?;
        *message.headers_mut() = request.headers.clone();
        self.pool.request(message).await.map_err(|error| {
            if error.is_connect() { NoReply::Connect(error.into()) } else { broken(error) }
        })
    }
}

/// Where to send the same request next. Another origin never gets it, or its credentials.
fn redirect(request: &Outgoing, response: &http::Response<Incoming>) -> Option<Url> {
    let keeps_method = match response.status().as_u16() {
        307 | 308 => true,
        301..=303 => matches!(request.method, Method::GET | Method::HEAD),
        _ => false,
    };
    let url = request.url.join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?;
    let is_followed = keeps_method
        && request.reading != Reading::Redirect
        && url.origin() == request.url.origin();
    is_followed.then_some(url)
}

async fn read(
    mut body: Incoming,
    limit: usize,
    is_enough: impl Fn(&[u8]) -> bool,
) -> Result<Vec<u8>, NoReply> {
    if body.size_hint().lower() > limit as u64 {
        return Err(NoReply::TooLarge);
    }
    let mut bytes = Vec::new();
    while !is_enough(&bytes)
        && let Some(frame) = body.frame().await
    {
        let data = frame.map_err(broken)?.into_data().unwrap_or_default();
        if bytes.len() + data.len() > limit {
            return Err(NoReply::TooLarge);
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}

fn decompress(body: &[u8], limit: usize) -> Result<Vec<u8>, NoReply> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(body)
        .take((limit as u64).saturating_add(1))
        .read_to_end(&mut plain)
        .map_err(broken)?;
    if plain.len() > limit { Err(NoReply::TooLarge) } else { Ok(plain) }
}

fn broken(error: impl std::error::Error + Send + Sync + 'static) -> NoReply {
    NoReply::Broken(Box::new(error))
}
