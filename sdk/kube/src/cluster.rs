//! One cluster's connections and credentials.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use interlock::{Cx, FirstContact, Flights, Guarded, Result};
use kube_client::Client;

use crate::connection::Connection;
use crate::discovery::Discovery;
use crate::failure::explain;
use crate::request::Request;

/// How long a server that has never answered is retried.
const FIRST_CONTACT: Duration = Duration::from_secs(3);

/// A client for one cluster.
pub struct Cluster {
    connection: Arc<Connection>,
    /// By generation, so that all the calls that one credential failed share the next.
    sessions: Flights<u64, Arc<Session>>,
    generation: Guarded<u64>,
    pub(crate) contact: FirstContact,
    pub(crate) discovery: Discovery,
}

pub(crate) struct Session {
    pub client: Client,
    /// The server's address, without any password in it.
    pub server: String,
    /// Whether connecting again could give other credentials.
    pub is_renewable: bool,
    generation: u64,
}

impl Cluster {
    /// Nothing is read or contacted until the first request.
    pub fn new(connection: Connection) -> Self {
        let (sessions, discovery) = Default::default();
        Self {
            connection: Arc::new(connection),
            sessions,
            generation: Guarded::new(0),
            contact: FirstContact::new(FIRST_CONTACT),
            discovery,
        }
    }

    /// A request to `route`, each element of which is one path segment whatever it holds.
    pub fn request(&self, method: Method, route: &[&str]) -> Request<'_> {
        Request::new(self, method, route)
    }

    /// See [`request`](Self::request).
    pub fn get(&self, route: &[&str]) -> Request<'_> {
        self.request(Method::GET, route)
    }

    pub(crate) async fn client(&self, cx: &Cx) -> Result<Client> {
        Ok(self.session(cx).await?.client.clone())
    }

    pub(crate) async fn session(&self, cx: &Cx) -> Result<Arc<Session>> {
        let session = self.current_session(cx).await?;
        // A certificate from a program cannot be swapped under an open connection.
        if session
            .client
            .valid_until()
            .is_some_and(|end| end <= k8s_openapi::jiff::Timestamp::now())
        {
            self.retire(&session);
            return self.current_session(cx).await;
        }
        Ok(session)
    }

    async fn current_session(&self, cx: &Cx) -> Result<Arc<Session>> {
        let generation = self.generation.with(|current| *current);
        let connection = Arc::clone(&self.connection);
        let connect = move || {
            let config = connection.config()?;
            let (url, user) = (&config.cluster_url, &config.auth_info);
            let host = url.authority().and_then(|all| all.as_str().rsplit('@').next());
            let server =
                format!("{}://{}", url.scheme_str().unwrap_or("https"), host.unwrap_or(""));
            let is_renewable =
                user.exec.is_some() || user.token_file.is_some() || user.auth_provider.is_some();
            let client = Client::try_from(config).map_err(explain)?;
            Ok(Arc::new(Session { client, server, is_renewable, generation }))
        };
        let connecting = async { cx.interruptible(cx.blocking(connect)).await? };
        self.sessions.once(cx, generation, connecting).await
    }

    /// Drops `session`, unless another call has already replaced it.
    pub(crate) fn retire(&self, session: &Session) {
        self.generation.with(|current| *current = (*current).max(session.generation + 1));
        self.sessions.forget(|generation| *generation <= session.generation);
    }
}
