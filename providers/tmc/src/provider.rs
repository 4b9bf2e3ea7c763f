//! The configured provider.

use std::sync::Arc;

use interlock::switching::{Coverage, Upstream};
use interlock::{Catalog, Cx, Flights, Provider, Result};

use crate::api::Api;
use crate::class::Class;
use crate::resources::iam_policy::Claims;
use crate::settings::Settings;
use crate::{data_sources, resources};

/// The configured provider. Nothing is contacted until a resource needs it.
pub struct Tmc {
    pub(crate) api: Api,
    /// By management cluster, provisioner and name.
    pub(crate) classes: Flights<[String; 3], Arc<Vec<Class>>>,
    /// The scopes whose continuous delivery this process has turned on.
    pub(crate) delivery: Flights<String, ()>,
    pub(crate) claims: Claims,
}

impl Provider for Tmc {
    type Config = Settings;
    const TYPE_NAME: &str = "tanzu-mission-control";
    const UPSTREAM: Option<Upstream> =
        Some(Upstream::new("vmware/tanzu-mission-control", Coverage::Partial));

    fn register(catalog: &mut Catalog<Self>) {
        resources::register(catalog);
        data_sources::register(catalog);
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        Ok(Self {
            api: Api::new(settings.client()?),
            classes: Flights::default(),
            delivery: Flights::default(),
            claims: Claims::default(),
        })
    }
}

#[test]
fn the_catalog_is_sound() -> Result<()> {
    interlock::check_catalog::<Tmc>()
}
