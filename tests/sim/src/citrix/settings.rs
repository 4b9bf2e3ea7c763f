//! What a test can change about a running site.

use std::time::Duration;

/// See [`Citrix::configure`](super::Citrix::configure).
#[derive(Clone, Debug)]
pub struct Settings {
    /// Seconds that a new token lasts. An hour at first.
    pub token_lifetime: i64,
    /// Whether direct routes exist only under `/techpreview`, as on an old controller.
    pub techpreview_only: bool,
    /// Whether government sign-in answers `token` and `expiresIn`, not `Token` and `ExpiresAt`.
    pub gov_camel_case: bool,
    /// Whether cloud sign-in sends a refusal with status 200.
    pub refuse_with_200: bool,
    /// Whether the site answers cloud customers with 530 until it is activated.
    pub dormant: bool,
    /// How many more 530s `/me` gives after the activation. None at first.
    pub waking_polls: usize,
    /// How long a create, update or delete job takes. No time at first.
    pub write_job_time: Duration,
    /// How long a lookup or preview job takes. No time at first.
    pub lookup_job_time: Duration,
    /// Whether a write shows as soon as its job starts, and stays however the job ends.
    /// At first it shows when the job completes.
    pub write_at_start: bool,
    /// Whether a running job can be cancelled. True at first; otherwise a cancel gets 409.
    pub cancellable: bool,
    /// The most zones on a page, whatever the `limit`. 1,000 at first.
    pub zone_page: usize,
    /// Whether a missing object is a 500 that says `Object does not exist.`, not a 404.
    pub missing_is_500: bool,
    /// Whether a read of a pool without `noCache` meets a cache from before the pool was made.
    pub stale_pool_cache: bool,
    /// The site's `OrchestationApiVersion`. 126 at first.
    pub api_version: u32,
    /// Whether an update of a connection accepts new thumbprints and keeps the old ones.
    pub ignores_new_thumbprints: bool,
    /// Whether an update takes a Google Cloud key from `ServiceAccountCredential`, where
    /// citrix/citrix sends it. The specification has that member for Oracle alone.
    pub reads_gcp_key_from_oracle_member: bool,
    /// Why the AWS plugin is unavailable, if it is.
    pub aws_plugin_problem: Option<String>,
    /// How many reads of a new resource location get a 404. None at first.
    pub location_delay: usize,
    /// How many reads miss the zone of a new location. None at first.
    pub zone_delay: usize,
    /// How many reads still find the zone of a deleted location; `usize::MAX` is all. None at first.
    pub zone_lingers: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            token_lifetime: 3600,
            techpreview_only: false,
            gov_camel_case: false,
            refuse_with_200: false,
            dormant: false,
            waking_polls: 0,
            write_job_time: Duration::ZERO,
            lookup_job_time: Duration::ZERO,
            write_at_start: false,
            cancellable: true,
            zone_page: 1000,
            missing_is_500: false,
            stale_pool_cache: false,
            api_version: 126,
            ignores_new_thumbprints: false,
            reads_gcp_key_from_oracle_member: false,
            aws_plugin_problem: None,
            location_delay: 0,
            zone_delay: 0,
            zone_lingers: 0,
        }
    }
}
