//! Files named by an http or https URL.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use interlock_goyaml::MAX_INPUT;
use interlock_proxy::Rules;
use reqwest::{Client, Proxy, Url};
use rustls::{ClientConfig, RootCertStore};

use super::git_url::strip_any_case;
use super::process::TICK;
use super::redact::{redact, redact_text};
use crate::base::error::{Error, Result, fail};
use crate::base::options::Stop;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(600);

/// Whether kustomize would download `path`.
pub(crate) fn is_http(path: &str) -> bool {
    strip_any_case(path, "http:").or_else(|| strip_any_case(path, "https:")).is_some()
}

/// A server's last word, after redirects.
#[derive(Clone)]
pub(crate) enum Download {
    /// The content of a 2xx reply.
    Body(Arc<[u8]>),
    /// Any other status.
    Status(u16),
}

impl Download {
    /// Whether asking again might help.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Status(408 | 429 | 500..))
    }
}

/// Trust in the system's roots (or `SSL_CERT_FILE`), loaded on first use.
#[derive(Default)]
pub(super) struct Tls(OnceLock<Result<ClientConfig>>);

impl Tls {
    fn config(&self) -> Result<ClientConfig> {
        let load = || {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
            let builder = ClientConfig::builder_with_provider(crypto);
            let builder = builder.with_safe_default_protocol_versions().map_err(Error::new)?;
            Ok(builder.with_root_certificates(roots).with_no_client_auth())
        };
        self.0.get_or_init(load).clone()
    }
}

pub(super) fn get(url: &str, tls: &Tls, stop: &Stop) -> Result<Download> {
    // A thread of its own, since the caller's may belong to another runtime.
    let reply = thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || get_blocking(url, tls, stop));
        worker.map_err(Error::new)?.join().map_err(|_| Error::new("the client panicked"))?
    });
    reply.map_err(|error| error.during(format_args!("cannot download '{}'", redact(url))))
}

fn get_blocking(url: &str, tls: &Tls, stop: &Stop) -> Result<Download> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Error::new)?;
    let reply = runtime.block_on(async {
        let mut reply = std::pin::pin!(request(url, tls));
        loop {
            stop.check()?;
            if let Ok(reply) = tokio::time::timeout(TICK, &mut reply).await {
                return reply;
            }
        }
    });
    // Dropping the runtime would wait for a name lookup that hangs.
    runtime.shutdown_background();
    reply
}

async fn request(url: &str, tls: &Tls) -> Result<Download> {
    let url = Url::parse(url).map_err(Error::new)?;
    let client = Client::builder()
        .tls_backend_preconfigured(tls.config()?)
        .user_agent(concat!("interlock/", env!("CARGO_PKG_VERSION")))
        .referer(false)
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(TIMEOUT);
    let rules = Rules::from_environment();
    rules.proxy_for(&url).map_err(Error::new)?;
    let client = client.proxy(Proxy::custom(move |url| {
        let mut proxy = rules.proxy_for(url).ok()??;
        // Go leaves names to a SOCKS proxy, which this client does only under the other scheme.
        if proxy.scheme() == "socks5" {
            proxy.set_scheme("socks5h").ok()?;
        }
        Some(proxy)
    }));
    let mut reply = client.build().map_err(explain)?.get(url).send().await.map_err(explain)?;
    if !reply.status().is_success() {
        return Ok(Download::Status(reply.status().as_u16()));
    }
    within_limit(reply.content_length().unwrap_or(0))?;
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(explain)? {
        body.extend_from_slice(&chunk);
        within_limit(body.len() as u64)?;
    }
    Ok(Download::Body(body.into()))
}

fn within_limit(length: u64) -> Result<()> {
    if length > MAX_INPUT as u64 {
        fail!("it is larger than the limit of {} MiB", MAX_INPUT >> 20);
    }
    Ok(())
}

/// The whole chain of causes, as the outermost says only that a request failed.
fn explain(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    let causes: Vec<_> = chain.map(ToString::to_string).collect();
    Error::new(redact_text(&causes.join(": ")))
}
