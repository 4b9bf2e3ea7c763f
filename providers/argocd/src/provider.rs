//! The configured provider.

use std::ops::Deref;
use std::sync::Arc;

use interlock::{Catalog, Config, Coverage, Cx, Lazy, Provider, Result, Stamped, Upstream};
use interlock_kube::Tunnel;

use crate::api::Api;
use crate::connection::Connection;
use crate::resources::{AccountToken, Project, ProjectToken, RunToken};
use crate::settings::Settings;

/// The configured provider. Files are read, and the server is contacted, only when a resource needs it.
pub struct ArgoCd {
    connection: Arc<Connection>,
    link: Arc<Lazy<Link>>,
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
            let (link, connection) = (Arc::clone(&self.link), Arc::clone(&self.connection));
            cx.blocking(move || link.get(|| Link::open(&connection)).map(drop)).await?;
        }
        let link = self.link.get(|| Link::open(&self.connection))?;
        if let Some(tunnel) = &link.tunnel {
            tunnel.ready(cx).await?;
        }
        Ok(InUse { link, cx })
    }

    /// For plans: fails on settings that no apply could use.
    pub(crate) fn check(&self) -> Result<()> {
        self.connection.check()
    }
}

impl Provider for ArgoCd {
    type Config = Settings;
    const TYPE_NAME: &str = "argocd";
    const UPSTREAM: Option<Upstream> =
        Some(Upstream::new("argoproj-labs/argocd", Coverage::Partial));

    fn register(catalog: &mut Catalog<Self>) {
        catalog.identified::<Project>().identified::<ProjectToken>().identified::<AccountToken>();
        catalog.ephemeral::<RunToken>();
    }

    fn validate(config: &Config<Settings>, cx: &Cx) -> Result<()> {
        Settings::validate(config, cx);
        Ok(())
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        Ok(Self { connection: Arc::new(Connection::new(settings, cx)), link: Arc::default() })
    }

    async fn stamped(&self, cx: &Cx) -> Result<Vec<Stamped>> {
        self.api(cx).await?.stamped_tokens(cx).await
    }

    async fn free(&self, token: &Stamped, cx: &Cx) -> Result<()> {
        self.api(cx).await?.revoke_stamped(cx, token).await
    }
}
