//! The client and its builder.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::header::{HeaderMap, HeaderValue, USER_AGENT};
use interlock::wait::FirstContact;
use interlock::{Error, Flights, Result, ResultExt, Secret};
use interlock_proxy::Rules;
use rustls::pki_types::ServerName;
use url::Url;

use crate::auth::{Auth, Session};
use crate::failure::Rule;
use crate::request::SharedRead;
use crate::throttle::Throttle;
use crate::transport::{Proxy, Route, Transport};
use crate::{Credentials, Method, Reply, Request, SignIn, Tls, Verdict};

/// How long an address that has never answered is retried.
const FIRST_CONTACT: Duration = Duration::from_secs(5);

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

/// The names `endpoint`, `ca_file` and `insecure`.
impl Default for Settings {
    fn default() -> Self {
        Self {
            address: "`endpoint`",
            ca: "`ca_file`",
            insecure: "`insecure`",
            plain_text: None,
            client_certificate: None,
        }
    }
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
    pub(crate) tls: Tls,
    pub(crate) server_name: Option<ServerName<'static>>,
    /// `None` leaves it to the proxy variables.
    route: Option<Route>,
}

/// A connection pool to one service. Clones are cheap and share everything.
///
/// ```
/// use interlock::{Cx, Result};
/// use interlock_http::{Client, Settings};
///
/// async fn titles(client: &Client, cx: &Cx) -> Result<Vec<String>> {
///     // A search changes nothing, although it is a POST.
///     let request = client.post(&["notes", "search"]).json(&["todo"]).read_only();
///     request.send(cx).await?.json()
/// }
///
/// let client = Client::builder("https://notes.example.com/v1", Settings::default())?.build()?;
/// assert_eq!(client.base().host_str(), Some("notes.example.com"));
/// # Ok::<(), interlock::Error>(())
/// ```
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
    pub(crate) auth: Auth,
}

pub(crate) struct Shared {
    pub config: Builder,
    pub transport: Transport,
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
        Self { route: Some(Route::Socket(path.to_owned())), ..self }
    }

    /// Reaches this origin through the proxy at `address`, whatever the proxy variables say.
    /// `setting` is where the address came from.
    pub fn proxy(self, address: &str, setting: &'static str) -> Result<Self> {
        let proxy = Proxy::new(&interlock_proxy::parse(address, setting)?)?;
        Ok(Self { route: Some(Route::Proxy(proxy)), ..self })
    }

    /// Asks the server for `name` in the TLS handshake, and checks its certificate against that
    /// instead of the host.
    pub fn server_name(self, name: &str) -> Result<Self> {
        let parsed = ServerName::try_from(name.to_owned())
            .context(format!("{name:?} is not a host's name"))?;
        Ok(Self { server_name: Some(parsed), ..self })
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
        let route = match &self.route {
            Some(route) => route.clone(),
            None => match Rules::from_environment().proxy_for(&self.base)? {
                Some(proxy) => Route::Proxy(Proxy::new(&proxy)?),
                None => Route::Direct,
            },
        };
        let shared = Shared {
            transport: Transport::new(route, &self.tls, self.server_name.clone())?,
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
            server_name: None,
            route: None,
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

    /// This client with the credentials of `other`, for a second host of the same service. The two
    /// share each sign-in and renewal.
    #[must_use]
    pub fn with_credentials_of(self, other: &Self) -> Self {
        Self { auth: other.auth.clone(), ..self }
    }

    /// A client for `base` with the same TLS and proxy set-up and no credentials. If the origin
    /// differs, it has neither this one's route nor its headers, but for the user agent. `base` may
    /// have a query, as an OAuth endpoint may.
    pub fn elsewhere(&self, base: &str) -> Result<Self> {
        let mut config = Builder { base: parse_url(base)?, ..self.shared.config.clone() };
        if config.base.origin() != self.base().origin() {
            let agent = config.headers.remove(USER_AGENT);
            config.headers = agent.map(|agent| (USER_AGENT, agent)).into_iter().collect();
            config.server_name = None;
            config.route = None;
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
    let url = parse_url(text)?;
    if url.query().is_some() {
        return Err(Error::new(format!(
            "{text:?} is not an http or https address without a query"
        )));
    }
    Ok(url)
}

fn parse_url(text: &str) -> Result<Url> {
    // Checked before anything quotes the text.
    if text.split('/').nth(2).is_some_and(|authority| authority.contains('@')) {
        return Err(Error::new("The address must not hold a user name or password"));
    }
    let url = Url::parse(text).context(format!("{text:?} is not an address"))?;
    if !matches!(url.scheme(), "http" | "https") || url.fragment().is_some() {
        return Err(Error::new(format!("{text:?} is not an http or https address")));
    }
    Ok(url)
}
