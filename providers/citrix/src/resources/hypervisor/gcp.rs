//! `citrix_gcp_hypervisor`.

use interlock::check::not_blank;
use interlock::{Config, Model, Result, Secret};

use super::parts::{Administration, SecretsVersion, SystemProxy, check_secret, require_secret};
use super::{Platform, Write, daas};
use crate::resources::Body;

pub const CONNECTION_TYPE: &str = "GoogleCloudPlatform";

/// A connection to Google Cloud.
#[derive(Clone, Default, Model)]
pub struct Gcp {
    /// The email address of the service account.
    #[tf(mask, check = not_blank)]
    service_account_id: String,
    /// The JSON text of its key file. A create or an update needs this or its write-only form.
    #[tf(concealed, check = check_secret)]
    service_account_credentials: Option<Secret>,
    /// The write-only form of `service_account_credentials`.
    #[tf(write_only, check = check_secret)]
    service_account_credentials_wo: Option<Secret>,
    #[tf(flatten)]
    version: SecretsVersion,
    #[tf(flatten)]
    proxy: SystemProxy,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for Gcp {
    const TYPE_NAME: &str = "citrix_gcp_hypervisor";
    const CONNECTION_TYPES: &[&str] = &[CONNECTION_TYPE];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_gcp_hypervisor"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        let attr = Self::ATTR;
        require_secret(
            config,
            attr.service_account_credentials,
            attr.service_account_credentials_wo,
        )
    }

    fn edit_request(&self, body: &mut Body, write: Write) -> Result<()> {
        repeat_key_in_update(body, write);
        Ok(())
    }
}

/// The specification has the key in the plural member, and citrix/citrix updates it through the
/// singular one. Nothing shows which of them the service reads, so an update has both.
pub fn repeat_key_in_update(body: &mut Body, write: Write) {
    if write == Write::Update
        && let Some(key) = body.get("ServiceAccountCredentials").cloned()
    {
        body.insert("ServiceAccountCredential".to_owned(), key);
    }
}
