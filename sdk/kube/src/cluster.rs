//! One cluster's client.

use std::sync::Arc;

use interlock::{Cx, Flights, Result};
use interlock_http::{Client, Method};

use crate::connection::Connection;
use crate::discovery::Discovery;
use crate::request::Request;

/// A client for one cluster.
pub struct Cluster {
    connection: Arc<Connection>,
    client: Flights<(), Client>,
    pub(crate) discovery: Discovery,
}

impl Cluster {
    /// Nothing is read or contacted until the first request.
    pub fn new(connection: Connection) -> Self {
        Self {
            connection: Arc::new(connection),
            client: Flights::default(),
            discovery: Discovery::default(),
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

    /// The namespace of the kubeconfig's context, if it names one.
    pub async fn context_namespace(&self, cx: &Cx) -> Result<Option<String>> {
        let connection = Arc::clone(&self.connection);
        cx.blocking(move || connection.namespace()).await
    }

    pub(crate) async fn client(&self, cx: &Cx) -> Result<Client> {
        let connection = Arc::clone(&self.connection);
        let connecting =
            async { cx.interruptible(cx.blocking(move || connection.client())).await? };
        self.client.once(cx, (), connecting).await
    }
}
