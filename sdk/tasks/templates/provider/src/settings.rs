//! The `provider` block.

use interlock::{Model, Secret};

/// Manages items in sample.
#[derive(Model)]
pub struct Settings {
    /// The URL of the service's API.
    pub(crate) endpoint: String,
    /// The API token.
    #[tf(env = "SAMPLE_TOKEN")]
    pub(crate) token: Option<Secret>,
    /// Path of PEM certificates to trust besides the system's.
    pub(crate) ca_file: Option<String>,
    /// Accept any server certificate.
    #[tf(default = false, env = "SAMPLE_INSECURE", env_unless = ["ca_file"])]
    pub(crate) insecure: bool,
}
