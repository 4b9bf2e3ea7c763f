//! The configured provider.

use std::ops::Deref;
use std::sync::Arc;

use interlock::ownership::Stamped;
use interlock::switching::{Coverage, Upstream};
use interlock::{Catalog, Config, Cx, Lazy, Provider, Result};
use interlock_kube::Tunnel;

use crate::api::Api;
use crate::backend::Backend;
use crate::connection::Connection;
use crate::kubernetes::Core;
use crate::resources;
use crate::settings::Settings;

/// The configured provider. Files are read, and the server is contacted, only when a resource needs it.
pub struct ArgoCd {
    connection: Arc<Connection>,
    link: Arc<Lazy<Link>>,
    core: Lazy<Core>,
}

struct Link {
    api: Api,
    tunnel: Option<Tunnel>,
}

impl Link {
    fn open(connection: &Connection) -> Result<Self> {
        let (client, tunnel) = connection.open()?;
        Ok(Self { api: Api::new(client), tunnel })
    }
}

/// One call's use of the API. If that ends with the tunnel broken, the call warns of the reason,
/// since its requests saw only hang-ups.
pub(crate) struct InUse<'a> {
    link: &'a Link,
    cx: &'a Cx,
}

impl Deref for InUse<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.link.api
    }
}

impl Drop for InUse<'_> {
    fn drop(&mut self) {
        if let Some(failure) = self.link.tunnel.as_ref().and_then(Tunnel::failure) {
            self.cx.warn(failure);
        }
    }
}

impl ArgoCd {
    pub(crate) async fn api<'a>(&'a self, cx: &'a Cx) -> Result<InUse<'a>> {
        if !self.link.is_computed() {
            // Opening it reads files.
            let link = Arc::clone(&self.link);
            let connection = Arc::clone(&self.connection);
            cx.blocking(move || link.get(|| Link::open(&connection)).map(drop)).await?;
        }
        let link = self.link.get(|| Link::open(&self.connection))?;
        if let Some(tunnel) = &link.tunnel {
            tunnel.ready(cx).await?;
        }
        Ok(InUse { link, cx })
    }

    pub(crate) async fn backend<'a>(&'a self, cx: &'a Cx) -> Result<Backend<'a>> {
        if self.connection.is_core() {
            Ok(Backend::Core(self.core.get(|| self.connection.core())?))
        } else {
            Ok(Backend::Server(self.api(cx).await?))
        }
    }

    /// For plans: fails on settings that no apply could use.
    pub(crate) fn check(&self) -> Result<()> {
        if self.connection.is_core() { Ok(()) } else { self.check_server() }
    }

    /// The same for what only the API server can do.
    pub(crate) fn check_server(&self) -> Result<()> {
        self.connection.check()
    }
}

impl Provider for ArgoCd {
    type Config = Settings;
    const TYPE_NAME: &str = "argocd";
    const UPSTREAM: Option<Upstream> =
        Some(Upstream::new("argoproj-labs/argocd", Coverage::Complete));

    fn register(catalog: &mut Catalog<Self>) {
        resources::register(catalog);
    }

    fn validate(config: &Config<Settings>, cx: &Cx) -> Result<()> {
        Settings::validate(config, cx);
        Ok(())
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        let connection = Arc::new(Connection::new(settings, cx));
        Ok(Self { connection, link: Arc::default(), core: Lazy::default() })
    }

    async fn stamped(&self, cx: &Cx) -> Result<Vec<Stamped>> {
        self.api(cx).await?.stamped_tokens(cx).await
    }

    async fn free(&self, token: &Stamped, cx: &Cx) -> Result<()> {
        self.api(cx).await?.revoke_stamped(cx, token).await
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_catalog_is_sound() -> interlock::Result<()> {
        interlock::check_catalog::<super::ArgoCd>()
    }
}
