//! The configured provider.

use interlock::{Catalog, Config, Cx, Lazy, Provider, Result};

use crate::api::Api;
use crate::connection::Connection;
use crate::resources::{AccountToken, Project, ProjectToken, RunToken};
use crate::settings::Settings;

/// The configured provider. Files are read, and the server is contacted, only when a resource needs it.
pub struct ArgoCd {
    connection: Connection,
    api: Lazy<Api>,
}

impl ArgoCd {
    pub(crate) fn api(&self) -> Result<&Api> {
        self.api.get(|| self.connection.client().map(Api::new))
    }

    /// For plans: fails on settings that no apply could use.
    pub(crate) fn check(&self) -> Result<()> {
        self.connection.check()
    }
}

impl Provider for ArgoCd {
    type Config = Settings;
    const TYPE_NAME: &str = "argocd";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.resource::<Project>().resource::<ProjectToken>().resource::<AccountToken>();
        catalog.ephemeral::<RunToken>();
    }

    fn validate(config: &Config<Settings>, cx: &Cx) -> Result<()> {
        Settings::validate(config, cx);
        Ok(())
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        Ok(Self { connection: Connection::new(settings, cx), api: Lazy::default() })
    }
}
