//! The `provider "ipam"` block.

use interlock::check::not_blank;
use interlock::{Catalog, Cx, Error, Maybe, Model, Provider, Result, ResultExt, duration};

use crate::resources::{Allocation, Pool};
use crate::store::FileStore;

/// Allocates blocks of IPv4 and IPv6 addresses from pools, and records them in a JSON file.
#[derive(Model)]
pub struct Settings {
    /// Path of the store, relative to the working directory. Its folder must exist.
    #[tf(default = "./default.ipam.json", check = not_blank)]
    pub(crate) file: Maybe<String>,
    /// How long a change waits for another process to unlock the store.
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
    /// `None` while `file` is unknown.
    pub(crate) store: Option<FileStore>,
    pub(crate) adopt_existing: bool,
    pub(crate) restore_missing: bool,
}

impl Ipam {
    pub(crate) fn store(&self) -> Result<&FileStore> {
        self.store.as_ref().ok_or_else(|| {
            Error::new("The provider's `file` is not known until apply")
                .hint("Apply what it depends on first, with -target.")
        })
    }
}

impl Provider for Ipam {
    type Config = Settings;
    const TYPE_NAME: &str = "ipam";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.resource::<Pool>().resource::<Allocation>();
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        // The others are unknown only in a plan, which then writes nothing and so takes no lock.
        let lock_timeout = settings.lock_timeout.known().map(|text| duration::parse(&text));
        let lock_timeout = lock_timeout.transpose()?.unwrap_or_default();
        let store = settings.file.known().map(|file| FileStore::new(&file, lock_timeout));
        Ok(Self {
            store: store.transpose().at(Settings::ATTR.file)?,
            adopt_existing: settings.adopt_existing == Maybe::Known(true),
            restore_missing: settings.restore_missing == Maybe::Known(true),
        })
    }
}
