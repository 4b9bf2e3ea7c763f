//! The `provider "ipam"` block.

use interlock::check::not_blank;
use interlock::{Catalog, Cx, Error, Maybe, Model, Provider, Result, ResultExt, Secret, duration};

use crate::resources::{Address, Allocation, AllocationLookup, Pool, PoolLookup};
use crate::store::{FileStore, PostgresStore, Store};

/// Allocates blocks of IPv4 and IPv6 addresses from pools, and records them in a JSON file or in
/// PostgreSQL.
#[derive(Model)]
pub struct Settings {
    /// Path of the store, relative to the working directory. Its folder must exist. The default
    /// is `./default.ipam.json`.
    #[tf(check = not_blank)]
    pub(crate) file: Maybe<String>,
    /// Keep the store in PostgreSQL instead: `postgres://USER:PASSWORD@HOST:PORT/DATABASE`, with
    /// libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`. The variable counts only without
    /// `file`.
    #[tf(env = "IPAM_POSTGRES_URL")]
    postgres_url: Maybe<Secret>,
    /// How long a change waits for another process to unlock the store, or for a database to come
    /// back.
    #[tf(default = "60s", check = duration::check)]
    pub(crate) lock_timeout: Maybe<String>,
    /// Take over a pool with the same CIDR, or an allocation with the same pool, name and size,
    /// instead of failing. Use it for one run, after a run that was killed.
    #[tf(default = false, env = "IPAM_ADOPT_EXISTING")]
    adopt_existing: Maybe<bool>,
    /// When refreshing, put back blocks that the state holds and the store has lost, if they are
    /// still free. Use it for one run.
    #[tf(default = false, env = "IPAM_RESTORE_MISSING")]
    restore_missing: Maybe<bool>,
}

/// The configured provider.
pub struct Ipam {
    /// `None` while `file` or `postgres_url` is unknown.
    pub(crate) store: Option<Store>,
    pub(crate) adopt_existing: bool,
    pub(crate) restore_missing: bool,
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

    fn register(catalog: &mut Catalog<Self>) {
        catalog.resource::<Pool>().resource::<Allocation>().resource::<Address>();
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
            (file, Maybe::Null) => {
                let file = file.known().unwrap_or_else(|| "./default.ipam.json".into());
                Some(Store::File(FileStore::new(&file, lock_timeout).at(Settings::ATTR.file)?))
            }
        };
        Ok(Self {
            store,
            adopt_existing: settings.adopt_existing == Maybe::Known(true),
            restore_missing: settings.restore_missing == Maybe::Known(true),
        })
    }
}
