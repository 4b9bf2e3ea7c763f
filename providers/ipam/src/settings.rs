//! The `provider "ipam"` block.

use interlock::check::not_blank;
use interlock::{Maybe, Model, Secret, duration};

pub const URL_VARIABLE: &str = "IPAM_POSTGRES_URL";

/// Allocates blocks of IPv4 and IPv6 addresses from pools, and records them in a JSON file or in
/// PostgreSQL.
#[derive(Model)]
pub struct Settings {
    /// Path of the store, relative to the working directory or starting with `~/`. Its folder must
    /// exist. The default is `./default.ipam.json`.
    #[tf(check = not_blank)]
    pub(crate) file: Maybe<String>,
    /// Keep the store in PostgreSQL instead. It is a connection string as `psql` takes it:
    /// `postgres://USER:PASSWORD@HOST:PORT/DATABASE` or `host=HOST dbname=DATABASE`. The `PG`
    /// variables fill in what it leaves out. Its own variable counts only without `file`.
    #[tf(env = "IPAM_POSTGRES_URL")]
    pub(crate) postgres_url: Maybe<Secret>,
    /// How long a change waits for another process to unlock the store, or for a database to come
    /// back.
    #[tf(default = "60s", check = duration::check)]
    pub(crate) lock_timeout: Maybe<String>,
    /// Take over a pool with the same CIDR, or an allocation with the same pool, name and size,
    /// that this state did not make, instead of failing. Use it for one run.
    #[tf(default = false, env = "IPAM_ADOPT_EXISTING")]
    pub(crate) adopt_existing: Maybe<bool>,
    /// When refreshing, put back blocks that the state holds and the store has lost, if they are
    /// still free. Use it for one run.
    #[tf(default = false, env = "IPAM_RESTORE_MISSING")]
    pub(crate) restore_missing: Maybe<bool>,
}
