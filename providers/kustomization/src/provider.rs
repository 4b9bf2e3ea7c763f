//! The configured provider.

use std::sync::Arc;

use interlock::switching::Upstream;
use interlock::{Catalog, Cx, Flights, Guarded, Provider, Result};

use crate::builder::Builder;
use crate::data_sources::{Build, OldName, Overlay};
use crate::functions::ParseId;
use crate::id::Format;
use crate::patch::Schemas;
use crate::resources::{Object, Restart, Stack, Surveys, Upcoming};
use crate::settings::{Access, Settings};

/// The configured provider. Dropping it removes the repositories that its builds fetched.
pub struct Kustomize {
    pub(crate) builder: Builder,
    pub(crate) id_format: Format,
    pub(crate) access: Access,
    pub(crate) gzip: bool,
    /// By group and version.
    pub(crate) schemas: Flights<(String, String), Arc<Schemas>>,
    /// Whether this process has refreshed anything, which an apply does not.
    pub(crate) has_refreshed: Guarded<bool>,
    pub(crate) upcoming: Upcoming,
    pub(crate) surveys: Surveys,
    /// Whether the user has been told that the credentials may not try changes.
    pub(crate) warned_of_read_only: Guarded<bool>,
}

impl Provider for Kustomize {
    type Config = Settings;
    const TYPE_NAME: &str = "kustomization";
    const UPSTREAM: Option<Upstream> = Some(crate::switching::UPSTREAM);

    fn register(catalog: &mut Catalog<Self>) {
        catalog.data_source::<Build>().data_source::<OldName>().data_source::<Overlay>();
        catalog.listed::<Object>().identified::<Stack>().action::<Restart>().function::<ParseId>();
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        Ok(Self {
            builder: Builder::new(),
            id_format: settings.id_format(),
            gzip: settings.gzip(),
            access: settings.access(cx)?,
            schemas: Flights::default(),
            has_refreshed: Guarded::default(),
            upcoming: Upcoming::default(),
            surveys: Surveys::default(),
            warned_of_read_only: Guarded::new(false),
        })
    }
}

#[test]
fn the_catalog_is_sound() -> Result<()> {
    interlock::check_catalog::<Kustomize>()
}
