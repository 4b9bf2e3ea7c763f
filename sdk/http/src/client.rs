//! The client and its builder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use interlock::{Error, FirstContact, Flights, Result, ResultExt, Secret, is_loopback};
use reqwest::header::{HeaderMap, HeaderValue, USER_AGENT};
use url::Url;

use crate::auth::{Auth, Session};
use crate::failure::Rule;
use crate::request::SharedRead;
use crate::throttle::Throttle;
use crate::{Credentials, Method, Reply, Request, SignIn, Tls, Verdict};

/// How long an address that has never answered is retried.
const FIRST_CONTACT: Duration = Duration::from_secs(5);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Under the idle limit of common proxies, so that a write seldom meets a dying connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The provider's names for its connection settings, so that errors can say what to change.
#[derive(Clone, Copy)]
pub struct Settings {
    /// What holds the address.
    pub address: &'static str,
    /// What adds a CA.
    pub ca: &'static str,
    /// What turns certificate checks off.
    pub insecure: &'static str,
    /// What selects plain HTTP, if anything does.
    pub plain_text: Option<&'static str>,
    /// What holds the client certificate, if anything does.
    pub client_certificate: Option<&'static str>,
}

/// What a client is built from. It is fixed from then on.
#[derive(Clone)]
pub struct Builder {
    pub(crate) base: Url,
    pub(crate) settings: Settings,
    pub(crate) headers: HeaderMap,
    pub(crate) rule: Option<Rule>,
    pub(crate) message: fn(&Reply) -> Option<String>,
    pub(crate) provenance: Option<String>,
    pub(crate) timeout: Duration,
    pub(crate) retry_limit: Duration,
    pub(crate) max_reply_bytes: usize,
    max_in_flight: usize,
    tls: Tls,
    socket: Option<PathBuf>,
}

/// A connection pool to one service. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
    pub(crate) auth: Auth,
}

pub(crate) struct Shared {
    pub config: Builder,
    pub transport: reqwest::Client,
    pub throttle: Throttle,
    pub contact: FirstContact,
    pub reads: Flights<SharedRead, Reply>,
}

impl Builder {
    /// Sets the roots, client certificate and checks of every connection.
    #[must_use]
    pub fn tls(self, tls: Tls) -> Self {
        Self { tls, ..self }
    }

    /// Reaches this origin through a Unix socket, or a named pipe on Windows, with no proxy and
    /// no look-up of its name.
    #[must_use]
    pub fn socket(self, path: &Path) -> Self {
        Self { socket: Some(path.to_owned()), ..self }
    }

    /// Adds a header to every request to this origin, sign-in included. Names may repeat.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self> {
        let (name, value) = crate::header(name, value)?;
        self.headers.append(name, value);
        Ok(self)
    }

    /// Like [`header`](Self::header), for a value that the user gave and that may be secret.
    pub fn secret_header(self, name: &str, value: &Secret) -> Result<Self> {
        crate::auth::mask_after_scheme(value);
        self.header(name, value.expose())
    }

    /// Overrules the usual handling of error replies; `None` leaves a reply to it.
    #[must_use]
    pub fn rule(self, rule: impl Fn(&Reply) -> Option<Verdict> + Send + Sync + 'static) -> Self {
        Self { rule: Some(Arc::new(rule)), ..self }
    }

    /// Finds the service's own words in an error reply, when the usual members do not hold them.
    #[must_use]
    pub fn message(self, message: fn(&Reply) -> Option<String>) -> Self {
        Self { message, ..self }
    }

    /// A sentence on where the address and credentials came from, added to errors about either.
    #[must_use]
    pub fn provenance(self, sentence: String) -> Self {
        Self { provenance: Some(sentence), ..self }
    }

    /// How long one attempt may take. The default is 60 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a failing request is retried. The default is 60 s; a throttled one gets five times that.
    #[must_use]
    pub fn retry_limit(self, retry_limit: Duration) -> Self {
        Self { retry_limit, ..self }
    }

    /// The largest reply that is read. The default is 64 MiB.
    #[must_use]
    pub fn max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    /// How many requests may be under way at once. The default is 32.
    #[must_use]
    pub fn max_in_flight(self, count: usize) -> Self {
        Self { max_in_flight: count.max(1), ..self }
    }

    /// Builds a client without credentials. Nothing is contacted.
    pub fn build(mut self) -> Result<Client> {
        let agent = HeaderValue::from_static(concat!("interlock/", env!("CARGO_PKG_VERSION")));
        self.headers.entry(USER_AGENT).or_insert(agent);
        let mut tls = self.tls.client_config()?;
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        let transport = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            // No redirect is followed, so nothing can be sent where the user did not point.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT);
        // As in Go, the proxy variables do not apply to this machine.
        let is_local = self.base.host_str().is_some_and(is_loopback);
        let transport = if is_local { transport.no_proxy() } else { transport };
        let transport = match self.socket.as_deref() {
            #[cfg(unix)]
            Some(path) => transport.no_proxy().unix_socket(path),
            #[cfg(windows)]
            Some(path) => transport.no_proxy().windows_named_pipe(path),
            None => transport,
        };
        let shared = Shared {
            transport: transport.build().context("Cannot set up the HTTP client")?,
            throttle: Throttle::new(self.max_in_flight),
            contact: FirstContact::new(FIRST_CONTACT),
            reads: Flights::default(),
            config: self,
        };
        Ok(Client { shared: Arc::new(shared), auth: Auth::None })
    }
}

impl Client {
    /// Starts a client for the service at `base`, an `http` or `https` URL that may have a path.
    pub fn builder(base: &str, settings: Settings) -> Result<Builder> {
        Ok(Builder {
            base: parse_base(base).hint(format!("Check {}.", settings.address))?,
            settings,
            headers: HeaderMap::new(),
            rule: None,
            message: |_| None,
            provenance: None,
            timeout: Duration::from_secs(60),
            retry_limit: Duration::from_secs(60),
            max_reply_bytes: 64 << 20,
            max_in_flight: 32,
            tls: Tls::default(),
            socket: None,
        })
    }

    /// This client with credentials that cannot be renewed.
    #[must_use]
    pub fn with_credentials(self, credentials: Credentials) -> Self {
        Self { auth: Auth::Fixed(Arc::new(credentials)), ..self }
    }

    /// This client with credentials that `sign_in` gets at first use and renews.
    #[must_use]
    pub fn with_sign_in(self, sign_in: impl SignIn) -> Self {
        Self { auth: Auth::Session(Arc::new(Session::new(sign_in))), ..self }
    }

    /// A client for `base` with the same TLS and proxy set-up and no credentials. If the origin
    /// differs, it has neither this one's socket nor its headers, but for the user agent.
    pub fn elsewhere(&self, base: &str) -> Result<Self> {
        let mut config = Builder { base: parse_base(base)?, ..self.shared.config.clone() };
        if config.base.origin() != self.base().origin() {
            let agent = config.headers.remove(USER_AGENT);
            config.headers = agent.map(|agent| (USER_AGENT, agent)).into_iter().collect();
            config.socket = None;
        }
        let auth = if matches!(self.auth, Auth::SigningIn) { Auth::SigningIn } else { Auth::None };
        Ok(Self { auth, ..config.build()? })
    }

    /// The URL that routes are appended to.
    pub fn base(&self) -> &Url {
        &self.shared.config.base
    }

    /// The headers of every request. They cannot be changed: add yours with [`Request::header`].
    pub fn headers(&self) -> &HeaderMap {
        &self.shared.config.headers
    }

    /// A request to the base URL followed by `route`, each element of which is one path segment
    /// whatever it holds. Any method but GET and HEAD counts as a write.
    pub fn request(&self, method: Method, route: &[&str]) -> Request<'_> {
        Request::new(self, method, route)
    }

    /// See [`request`](Self::request).
    pub fn get(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::GET, route)
    }

    /// See [`request`](Self::request).
    pub fn post(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::POST, route)
    }

    /// See [`request`](Self::request).
    pub fn put(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::PUT, route)
    }

    /// See [`request`](Self::request).
    pub fn patch(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::PATCH, route)
    }

    /// See [`request`](Self::request).
    pub fn delete(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::DELETE, route)
    }
}

fn parse_base(text: &str) -> Result<Url> {
    // Checked before anything quotes the text.
    if text.split('/').nth(2).is_some_and(|authority| authority.contains('@')) {
        return Err(Error::new("The address must not hold a user name or password"));
    }
    let url = Url::parse(text).context(format!("{text:?} is not an address"))?;
    if !matches!(url.scheme(), "http" | "https")
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(Error::new(format!(
            "{text:?} is not an http or https address without a query"
        )));
    }
    Ok(url)
}
