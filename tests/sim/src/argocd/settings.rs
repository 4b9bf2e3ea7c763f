//! What a test can choose about the server.

use std::time::Duration;

use crate::Tls;

/// How one replica listens. These cannot change while it runs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Serves HTTPS, and answers plain HTTP with 307.
    pub tls: Option<Tls>,
    /// A prefix before `/api`, such as `/argocd`.
    pub root_path: String,
}

/// What [`Argocd::configure`](super::Argocd::configure) can change at any time.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The answer of `/api/version`.
    pub version: String,
    /// Seconds that a new session lasts; a day at first. In its last 300, replies renew it.
    pub session_lifetime: i64,
    /// Whether a missing or bad token makes the caller anonymous (403) instead of refused (401).
    pub anonymous: bool,
    /// How long a login takes.
    pub login_delay: Duration,
    /// The pause between the read and the write of a project update or a token call.
    pub write_delay: Duration,
    /// How long, on the server's clock, later project writes take to reach authentication.
    pub cache_lag: Duration,
    /// How many of the next account token writes answer 409 and store nothing.
    pub account_conflicts: usize,
    /// How many of the next account token writes, after those, answer 200 and store nothing.
    pub lost_account_writes: usize,
    /// How long each step of a controller takes: a comparison, a sync's start or end, a cascade.
    pub controller_delay: Duration,
    /// How long a certificate or GPG call takes, and so how easily two of them overlap and fail.
    pub config_map_delay: Duration,
    /// How many of the next repository writes fail with `knownhosts: key is unknown`.
    pub unknown_host_keys: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: "v3.4.6+simulated".to_owned(),
            session_lifetime: 24 * 3600,
            anonymous: false,
            login_delay: Duration::ZERO,
            // Room for parallel calls to overlap, as they do on the way to Kubernetes and back.
            write_delay: Duration::from_millis(1),
            cache_lag: Duration::ZERO,
            account_conflicts: 0,
            lost_account_writes: 0,
            controller_delay: Duration::from_millis(30),
            config_map_delay: Duration::from_millis(20),
            unknown_host_keys: 0,
        }
    }
}
