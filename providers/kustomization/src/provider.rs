//! The configured provider.

use interlock::{Catalog, Cx, Provider, Result};

use crate::build::{Build, OldName};
use crate::builder::Builder;
use crate::overlay::Overlay;
use crate::settings::Settings;

/// The configured provider. Dropping it removes the repositories that its builds fetched.
pub struct Kustomize {
    pub(crate) builder: Builder,
}

impl Provider for Kustomize {
    type Config = Settings;
    const TYPE_NAME: &str = "kustomization";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.data_source::<Build>().data_source::<OldName>().data_source::<Overlay>();
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        Ok(Self { builder: Builder::new(settings.id_format()) })
    }
}
