//! Credentials, and their renewal by one caller for all.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use http::header::HeaderMap;
use interlock::wait::Interruption;
use interlock::{Cx, Error, Flights, Result, Secret};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::transport::Transport;
use crate::{Client, Failure};

/// The headers that one sign-in gave. A request carries all of one set and none of another.
#[derive(Clone, Default)]
pub struct Credentials {
    pub(crate) headers: HeaderMap,
    lifetime: Option<Duration>,
    renew_after: Option<Duration>,
    /// Connections of its own, if the set has a client certificate.
    pub(crate) transport: Option<Transport>,
}

impl Credentials {
    /// `Authorization: Bearer` with `token`.
    pub fn bearer(token: &Secret) -> Result<Self> {
        Self::default().header("Authorization", "Bearer ", token)
    }

    /// Adds the header `name`, whose value is `prefix` and then `secret`.
    pub fn header(mut self, name: &str, prefix: &str, secret: &Secret) -> Result<Self> {
        let (name, mut value) = crate::header(name, &format!("{prefix}{}", secret.expose()))?;
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }

    /// How long the set is valid from now, if that is known. It is renewed after three quarters of that.
    #[must_use]
    pub fn lasting(self, lifetime: Option<Duration>) -> Self {
        Self { lifetime, renew_after: lifetime.map(|lifetime| lifetime / 4 * 3), ..self }
    }

    /// Uses the set for exactly `period`, and does not fall back on it if its renewal fails.
    #[must_use]
    pub fn renewed_after(self, period: Duration) -> Self {
        Self { lifetime: Some(period), renew_after: Some(period), ..self }
    }

    /// Adds a client certificate for the connections of `client`. Both it and its key are PEM.
    pub fn client_certificate(
        self,
        client: &Client,
        certificate: &str,
        key: &Secret,
    ) -> Result<Self> {
        let config = &client.shared.config;
        let tls = config.tls.clone().identity(certificate, key)?;
        let route = client.shared.transport.route.clone();
        Ok(Self {
            transport: Some(Transport::new(route, &tls, config.server_name.clone())?),
            ..self
        })
    }
}

/// In `Bearer abc`, the part after the scheme is a secret by itself.
pub(crate) fn mask_after_scheme(value: &Secret) {
    if let Some((_, rest)) = value.expose().split_once(' ') {
        Secret::mask(rest);
    }
}

/// A way to get credentials. However many calls need them, one sign-in runs at a time.
///
/// ```
/// use interlock::{Cx, Secret};
/// use interlock_http::{Client, Credentials, Settings, SignIn, SignInError};
///
/// struct ApiKey(Secret);
///
/// impl SignIn for ApiKey {
///     async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
///         let sent = client.post(&["session"]).json(&self.0.expose()).send(cx).await;
///         let reply = sent.map_err(|error| SignInError::refused_if(error, &[401], "Check `api_key`."))?;
///         Ok(Credentials::bearer(&reply.json::<Secret>()?)?)
///     }
/// }
///
/// let client = Client::builder("https://notes.example.com", Settings::default())?.build()?;
/// let client = client.with_sign_in(ApiKey(Secret::new("fake-key")));
/// # Ok::<(), interlock::Error>(())
/// ```
pub trait SignIn: Send + Sync + 'static {
    /// Signs in through `client`, which has no credentials and keeps bodies out of the log.
    fn sign_in(
        &self,
        client: &Client,
        cx: &Cx,
    ) -> impl Future<Output = Result<Credentials, SignInError>> + Send;
}

/// Why a sign-in gave no credentials. `?` gives [`Failed`](Self::Failed).
pub enum SignInError {
    /// The service rejected the secret. It is not offered again, since that can lock the account.
    Refused(Error),
    /// Anything else. A later call tries again.
    Failed(Error),
}

impl SignInError {
    /// A refusal, with `hint` added, if `error` is of a reply with one of `statuses`.
    pub fn refused_if(error: Error, statuses: &[u16], hint: &str) -> Self {
        if Failure::reply(&error).is_some_and(|reply| statuses.contains(&reply.status())) {
            Self::Refused(error.hint(hint))
        } else {
            Self::Failed(error)
        }
    }
}

impl<E: Into<Error>> From<E> for SignInError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

type Attempt<'a> = Pin<Box<dyn Future<Output = Result<Credentials, SignInError>> + Send + 'a>>;

trait AnySignIn: Send + Sync {
    fn attempt<'a>(&'a self, client: &'a Client, cx: &'a Cx) -> Attempt<'a>;
}

impl<S: SignIn> AnySignIn for S {
    fn attempt<'a>(&'a self, client: &'a Client, cx: &'a Cx) -> Attempt<'a> {
        Box::pin(self.sign_in(client, cx))
    }
}

#[derive(Clone)]
pub(crate) enum Auth {
    None,
    /// The sign-in's own requests, which carry no credentials. They bypass the concurrency limit,
    /// because the calls that wait for the sign-in may hold all of its permits.
    SigningIn,
    Fixed(Arc<Credentials>),
    Session(Arc<Session>),
}

pub(crate) struct Session {
    sign_in: Box<dyn AnySignIn>,
    state: Mutex<State>,
    flight: Flights<(), Arc<Credentials>>,
}

#[derive(Default)]
struct State {
    current: Option<Issued>,
    refusal: Option<Error>,
}

struct Issued {
    credentials: Arc<Credentials>,
    /// When the sign-in began, which is no later than when the service started the clock.
    since: Instant,
    renew_after: Duration,
}

impl Client {
    /// Whether the service has rejected the secret that this client signs in with.
    pub fn sign_in_was_refused(&self) -> bool {
        matches!(&self.auth, Auth::Session(session) if session.state.lock().refusal.is_some())
    }
}

impl Session {
    pub fn new(sign_in: impl SignIn) -> Self {
        Self { sign_in: Box::new(sign_in), state: Mutex::default(), flight: Flights::default() }
    }

    pub async fn credentials(&self, client: &Client, cx: &Cx) -> Result<Arc<Credentials>> {
        match self.cached() {
            Some(cached) => cached,
            None => self.flight.get(cx, (), Duration::ZERO, self.renew(client, cx)).await,
        }
    }

    /// Drops `rejected` unless another call has already replaced it.
    pub fn reject(&self, rejected: &Arc<Credentials>) {
        self.state.lock().current.take_if(|issued| Arc::ptr_eq(&issued.credentials, rejected));
    }

    /// The current credentials or an earlier refusal. `None` if a sign-in is needed.
    fn cached(&self) -> Option<Result<Arc<Credentials>>> {
        let state = self.state.lock();
        if let Some(issued) = &state.current
            && issued.since.elapsed() < issued.renew_after
        {
            return Some(Ok(Arc::clone(&issued.credentials)));
        }
        state.refusal.clone().map(Err)
    }

    async fn renew(&self, client: &Client, cx: &Cx) -> Result<Arc<Credentials>> {
        if let Some(cached) = self.cached() {
            return cached;
        }
        let since = Instant::now();
        let anonymous = Client { auth: Auth::SigningIn, ..client.clone() };
        tracing::debug!("Signing in");
        let attempt = self.sign_in.attempt(&anonymous, cx).await;
        let mut state = self.state.lock();
        let error = match attempt {
            Ok(credentials) => {
                let renew_after = credentials.renew_after.unwrap_or(Duration::MAX);
                // Credentials that are already due for renewal are still used for a moment.
                // Otherwise each waiting call would sign in again.
                let renew_after = renew_after.max(since.elapsed() + Duration::from_millis(100));
                let credentials = Arc::new(credentials);
                state.current =
                    Some(Issued { credentials: Arc::clone(&credentials), since, renew_after });
                return Ok(credentials);
            }
            Err(SignInError::Refused(error)) => state.refusal.insert(error).clone(),
            Err(SignInError::Failed(error)) if error.find::<Interruption>().is_some() => {
                return Err(error);
            }
            Err(SignInError::Failed(error)) => error,
        };
        // The renewal failed. If the old credentials are still valid, use them until they expire.
        let Some(issued) = &mut state.current else { return Err(error) };
        issued.renew_after = issued.credentials.lifetime.unwrap_or_default();
        if issued.since.elapsed() >= issued.renew_after {
            return Err(error);
        }
        tracing::warn!("Cannot renew the credentials early: {error}");
        Ok(Arc::clone(&issued.credentials))
    }
}
