//! The configured provider.

use interlock::{Catalog, Cx, Provider, Result};

use crate::api::Api;
use crate::settings::Settings;
use crate::{connection, data_sources, resources};

/// The configured provider. Nothing is contacted until a resource needs it.
pub struct Service {
    pub(crate) api: Api,
}

impl Provider for Service {
    type Config = Settings;
    const TYPE_NAME: &str = "sample";

    fn register(catalog: &mut Catalog<Self>) {
        resources::register(catalog);
        data_sources::register(catalog);
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        Ok(Self { api: Api(connection::client(settings)?) })
    }
}

#[test]
fn the_catalog_is_sound() -> Result<()> {
    interlock::check_catalog::<Service>()
}
