//! `citrix_daas_hypervisor`, the one type for three clouds that came before the others.

use interlock::check::one_of;
use interlock::{Config, Model, Result, ResultExt, Secret, Value, bail};

use super::parts::{SecretsVersion, require, require_secret};
use super::{Platform, Write, aws, azure, gcp};
use crate::api::LiveObject;
use crate::resources::{Body, check_guid, payload};

pub const TYPE_NAME: &str = "citrix_daas_hypervisor";
const CLOUDS: &[&str] = &[azure::CONNECTION_TYPE, aws::CONNECTION_TYPE, gcp::CONNECTION_TYPE];

/// A connection to Azure, AWS or Google Cloud, as citrix/citrix had it up to v0.3.5. The arguments
/// of the other two clouds are ignored. A `moved` block turns it into the type of its platform.
#[derive(Clone, Default, Model)]
pub struct Daas {
    /// The cloud.
    #[tf(replace, check = one_of(CLOUDS))]
    connection_type: String,
    /// Azure: the GUID of the subscription.
    #[tf(replace, concealed, canonical = str::to_lowercase)]
    subscription_id: Option<String>,
    /// Azure: the GUID of the Entra ID tenant.
    #[tf(replace, concealed, canonical = str::to_lowercase)]
    active_directory_id: Option<String>,
    /// Azure: the client id of the application.
    #[tf(mask, concealed, canonical = str::to_lowercase)]
    application_id: Option<String>,
    /// Azure: the application's secret.
    #[tf(concealed)]
    application_secret: Option<Secret>,
    /// The write-only form of `application_secret`.
    #[tf(write_only)]
    application_secret_wo: Option<Secret>,
    /// Azure: the last day of the secret's life, as `YYYY-MM-DD`.
    #[tf(local, check = azure::check_date)]
    application_secret_expiration_date: Option<String>,
    /// AWS: the region.
    #[tf(replace, concealed, api = "region")]
    aws_region: Option<String>,
    /// AWS: the id of the access key.
    #[tf(mask, concealed)]
    api_key: Option<String>,
    /// AWS: the secret access key.
    #[tf(concealed)]
    secret_key: Option<Secret>,
    /// The write-only form of `secret_key`.
    #[tf(write_only)]
    secret_key_wo: Option<Secret>,
    /// Google Cloud: the email address of the service account.
    #[tf(mask, concealed)]
    service_account_id: Option<String>,
    /// Google Cloud: the JSON text of its key file.
    #[tf(concealed)]
    service_account_credentials: Option<Secret>,
    /// The write-only form of `service_account_credentials`.
    #[tf(write_only)]
    service_account_credentials_wo: Option<Secret>,
    #[tf(flatten)]
    version: SecretsVersion,
}

/// Removes the members of the two clouds that `body` is not about.
fn remove_other_clouds(body: &mut Body) {
    let cloud = body.get("ConnectionType").cloned().unwrap_or_default();
    payload::remove_fields::<Daas>(body, |field| match field.name {
        "connection_type" => false,
        "aws_region" | "api_key" | "secret_key" | "secret_key_wo" => cloud != aws::CONNECTION_TYPE,
        name if name.starts_with("service_account_") => cloud != gcp::CONNECTION_TYPE,
        _ => cloud != azure::CONNECTION_TYPE,
    });
}

impl Platform for Daas {
    const TYPE_NAME: &str = TYPE_NAME;
    const CONNECTION_TYPES: &[&str] = CLOUDS;
    const SENDS_MANAGED_BY: bool = false;

    fn connection_type(&self) -> &str {
        &self.connection_type
    }

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        let attr = Self::ATTR;
        match config.get(attr.connection_type).known().as_deref() {
            Some(azure::CONNECTION_TYPE) => {
                for guid in [attr.subscription_id, attr.active_directory_id, attr.application_id] {
                    require(config, guid.clone())?;
                    if let Some(text) = config.get(guid.clone()).known() {
                        check_guid(&text).at(guid)?;
                    }
                }
                require_secret(config, attr.application_secret, attr.application_secret_wo)
            }
            Some(aws::CONNECTION_TYPE) => {
                require(config, attr.aws_region)?;
                require(config, attr.api_key)?;
                require_secret(config, attr.secret_key, attr.secret_key_wo)
            }
            Some(gcp::CONNECTION_TYPE) => {
                require(config, attr.service_account_id)?;
                let write_only = attr.service_account_credentials_wo;
                require_secret(config, attr.service_account_credentials, write_only)
            }
            _ => Ok(()),
        }
    }

    fn edit_request(&self, body: &mut Body, write: Write) -> Result<()> {
        remove_other_clouds(body);
        gcp::repeat_key_in_update(body, write);
        if self.connection_type == azure::CONNECTION_TYPE {
            azure::add_expiry(body, self.application_secret_expiration_date.as_deref())?;
        }
        Ok(())
    }

    fn edit_reply(reply: &mut Body) {
        remove_other_clouds(reply);
    }

    fn complete_import(&mut self, live: &LiveObject) {
        self.application_secret_expiration_date = azure::served_expiry(live);
    }
}

/// Turns the state of an earlier type into that of a current one, which has `connection_types`.
pub fn move_state(state: &mut Value, connection_types: &[&str]) -> Result<()> {
    // The names in between had today's attributes, and no connection type.
    let Some(cloud) = Daas::ATTR.connection_type.read(state).known() else { return Ok(()) };
    if !connection_types.contains(&cloud.as_str()) {
        bail!("This connection is of type {cloud}; move it to the type of that platform");
    }
    state.insert("region", state.at(&Daas::ATTR.aws_region.path()).clone());
    Ok(())
}
