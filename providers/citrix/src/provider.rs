//! The configured provider.

use interlock::switching::{Coverage, Upstream};
use interlock::{Catalog, Config, Cx, Error, Lazy, Provider, Result};

use crate::api::{Api, Locations};
use crate::connection::Connection;
use crate::settings::Settings;
use crate::{data_sources, resources};

/// The configured provider. Nothing is contacted until a resource needs it.
pub struct Citrix {
    connection: Connection,
    api: Lazy<Api>,
    locations: Lazy<Locations>,
}

impl Citrix {
    /// Fails on settings that cannot work, without contacting anything.
    pub(crate) fn api(&self) -> Result<&Api> {
        if self.connection.disabled {
            return Err(Error::new("The provider's `disable_daas_client` is set")
                .hint("Zones, connections and pools need DaaS; remove it."));
        }
        self.api.get(|| self.connection.api())
    }

    /// Fails on-premises. It works without DaaS, of whose client it uses only the sign-in.
    pub(crate) fn locations(&self) -> Result<&Locations> {
        let api = self.api.get(|| self.connection.api())?;
        self.locations.get(|| self.connection.locations(api))
    }

    pub(crate) fn is_cloud(&self) -> bool {
        self.connection.customer.is_some()
    }
}

impl Provider for Citrix {
    type Config = Settings;
    const TYPE_NAME: &str = "citrix";
    const UPSTREAM: Option<Upstream> = Some(Upstream::new("citrix/citrix", Coverage::Partial));

    fn register(catalog: &mut Catalog<Self>) {
        resources::register(catalog);
        data_sources::register(catalog);
    }

    fn validate(config: &Config<Settings>, cx: &Cx) -> Result<()> {
        Settings::validate(config, cx);
        Ok(())
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        Ok(Self {
            connection: settings.resolve(cx),
            api: Lazy::default(),
            locations: Lazy::default(),
        })
    }
}

#[test]
fn the_catalog_is_sound() -> Result<()> {
    interlock::check_catalog::<Citrix>()
}
