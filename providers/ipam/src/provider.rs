//! The configured provider.

use interlock::ownership::Stamped;
use interlock::switching::{Coverage, Upstream};
use interlock::{Catalog, Cx, Error, Guarded, Maybe, Provider, Result, ResultExt, duration};

use crate::data_sources::{AllocationLookup, PoolLookup};
use crate::resources::{Address, Allocation, Pool};
use crate::settings::{Settings, URL_VARIABLE};
use crate::store::{FileStore, PostgresStore, Store};

/// The configured provider.
pub struct Ipam {
    /// `None` while `file` or `postgres_url` is unknown.
    pub(crate) store: Option<Store>,
    pub(crate) adopt_existing: bool,
    pub(crate) restore_missing: bool,
    pub(crate) has_looked_for_leftovers: Guarded<bool>,
}

impl Ipam {
    pub(crate) fn store(&self) -> Result<&Store> {
        self.store.as_ref().ok_or_else(|| {
            Error::new("The provider's `file` or `postgres_url` is not known until apply")
                .hint("Apply what it depends on first, with -target.")
        })
    }
}

impl Provider for Ipam {
    type Config = Settings;
    const TYPE_NAME: &str = "ipam";
    const UPSTREAM: Option<Upstream> = Some(Upstream::new("agrrh/ipam", Coverage::Complete));

    fn register(catalog: &mut Catalog<Self>) {
        catalog.listed::<Pool>().listed::<Allocation>().listed::<Address>();
        catalog.data_source::<PoolLookup>().data_source::<AllocationLookup>();
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        // The others are unknown only in a plan, which then writes nothing and so takes no lock.
        let lock_timeout = settings.lock_timeout.known().map(|text| duration::parse(&text));
        let lock_timeout = lock_timeout.transpose()?.unwrap_or_default();
        let is_variable = cx.variable_behind(Settings::ATTR.postgres_url).is_some();
        let url = if is_variable && !settings.file.is_null() {
            Maybe::Null
        } else {
            settings.postgres_url
        };
        let store = match (settings.file, url) {
            (Maybe::Unknown, _) | (_, Maybe::Unknown) => None,
            (Maybe::Known(_), Maybe::Known(_)) => {
                let error = Error::new("Give only one of `file` and `postgres_url`");
                return Err(error.at(Settings::ATTR.postgres_url));
            }
            (Maybe::Null, Maybe::Known(url)) => {
                let database =
                    PostgresStore::new(&url, lock_timeout).at(Settings::ATTR.postgres_url)?;
                Some(Store::Postgres(Box::new(database)))
            }
            // The SDK takes it for unset, but the default file would be a second store.
            (Maybe::Null, Maybe::Null) if std::env::var_os(URL_VARIABLE).is_some() => {
                let error = Error::new(format!("{URL_VARIABLE} is set, but empty or not UTF-8"));
                let hint = "Give it the database's URL. To use a file, unset it or set `file`.";
                return Err(error.hint(hint).at(Settings::ATTR.postgres_url));
            }
            (file, Maybe::Null) => {
                let file = file.known().unwrap_or_else(|| "./default.ipam.json".into());
                Some(Store::File(FileStore::new(&file, lock_timeout).at(Settings::ATTR.file)?))
            }
        };
        Ok(Self {
            store,
            adopt_existing: settings.adopt_existing == Maybe::Known(true),
            restore_missing: settings.restore_missing == Maybe::Known(true),
            has_looked_for_leftovers: Guarded::default(),
        })
    }

    async fn stamped(&self, cx: &Cx) -> Result<Vec<Stamped>> {
        self.stamped_blocks(cx).await
    }

    async fn free(&self, block: &Stamped, cx: &Cx) -> Result<()> {
        self.release(block, cx).await
    }
}

#[test]
fn the_catalog_is_sound() -> Result<()> {
    interlock::check_catalog::<Ipam>()
}
