//! `citrix_azure_hypervisor`.

use interlock::{Choice, Config, Error, Maybe, Model, Result, Secret, bail};
use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::Offset;

use super::parts::{Administration, SecretsVersion, check_secret, forbid, require, require_secret};
use super::{Platform, Write, daas, properties};
use crate::api::{LiveObject, Pair};
use crate::resources::{Body, check_guid, metadata, payload};

pub const CONNECTION_TYPE: &str = "AzureRM";
/// The metadata entry that holds the last second of the secret's life, in Unix milliseconds.
const EXPIRY_ENTRY: &str = "Citrix_Orchestration_Hypervisor_Secret_Expiration_Date";
/// The date that stands for no date.
const NO_EXPIRY: Date = date(2099, 12, 31);

/// A connection to Microsoft Azure.
#[derive(Clone, Default, Model)]
#[tf(validate = Self::check_proxy, validate = Self::check_managed_identity)]
pub struct Azure {
    /// The GUID of the subscription.
    #[tf(replace, concealed, check = check_guid, canonical = str::to_lowercase)]
    subscription_id: String,
    /// The GUID of the Entra ID tenant.
    #[tf(replace, concealed, check = check_guid, canonical = str::to_lowercase)]
    active_directory_id: String,
    /// The client id of the application, or of the user-assigned managed identity.
    #[tf(mask, check = check_guid, canonical = str::to_lowercase)]
    application_id: Option<String>,
    /// The application's secret. With `AppClientSecret`, a create or an update needs this or its
    /// write-only form.
    #[tf(concealed, check = check_secret)]
    application_secret: Option<Secret>,
    /// The write-only form of `application_secret`.
    #[tf(write_only, check = check_secret)]
    application_secret_wo: Option<Secret>,
    /// The last day of the secret's life, as `YYYY-MM-DD`.
    #[tf(local, check = check_date)]
    application_secret_expiration_date: Option<String>,
    /// Whether Citrix may manage devices in Entra ID. It needs `AppClientSecret`.
    #[tf(default = false, api = "customProperties.AzureAdDeviceManagement")]
    enable_azure_ad_device_management: bool,
    /// Whether calls to Azure go through the Cloud Connectors. A managed identity needs this.
    #[tf(default = false, api = "customProperties.ProxyHypervisorTrafficThroughConnector")]
    proxy_hypervisor_traffic_through_connector: bool,
    /// Whether those connectors use their system proxy.
    #[tf(default = false, api = "customProperties.UseSystemProxyForHypervisorTrafficOnConnectors")]
    use_system_proxy_for_hypervisor_traffic_on_connectors: bool,
    /// How Citrix signs in to Azure.
    #[tf(default = Mode::AppClientSecret, api = "customProperties.AuthenticationMode")]
    authentication_mode: Mode,
    #[tf(flatten)]
    version: SecretsVersion,
    #[tf(flatten)]
    administration: Administration,
}

#[derive(Choice, Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    #[tf(name = "AppClientSecret")]
    AppClientSecret,
    #[tf(name = "UserAssignedManagedIdentity")]
    UserAssigned,
    #[tf(name = "SystemAssignedManagedIdentity")]
    SystemAssigned,
}

impl Azure {
    /// `None` while the mode is unknown.
    fn mode(config: &Config<Self>) -> Option<Mode> {
        match config.get(Self::ATTR.authentication_mode) {
            Maybe::Null => Some(Mode::default()),
            mode => mode.known(),
        }
    }

    /// Fails if calls are known not to go through the connectors, which `user` needs.
    fn require_connectors(config: &Config<Self>, user: &str) -> Result<()> {
        let attr = Self::ATTR.proxy_hypervisor_traffic_through_connector;
        let path = attr.path();
        if let Maybe::Null | Maybe::Known(false) = config.get(attr) {
            return Err(Error::new(format!("{user} needs `{path} = true`")).at(path));
        }
        Ok(())
    }

    fn check_proxy(config: &Config<Self>) -> Result<()> {
        let proxy = Self::ATTR.use_system_proxy_for_hypervisor_traffic_on_connectors;
        if config.get(proxy) == Maybe::Known(true) {
            Self::require_connectors(config, "The system proxy")?;
        }
        Ok(())
    }

    fn check_managed_identity(config: &Config<Self>) -> Result<()> {
        let attr = Self::ATTR;
        match Self::mode(config) {
            None | Some(Mode::AppClientSecret) => return Ok(()),
            Some(Mode::UserAssigned) => require(config, attr.application_id)?,
            Some(Mode::SystemAssigned) => {
                forbid(config, attr.application_id, "with a system-assigned identity")?;
            }
        }
        forbid(config, attr.application_secret, "with a managed identity")?;
        forbid(config, attr.application_secret_wo, "with a managed identity")?;
        if config.get(attr.enable_azure_ad_device_management.clone()) == Maybe::Known(true) {
            return Err(Error::new("A managed identity cannot manage devices")
                .at(attr.enable_azure_ad_device_management));
        }
        Self::require_connectors(config, "A managed identity")
    }
}

impl Platform for Azure {
    const TYPE_NAME: &str = "citrix_azure_hypervisor";
    const CONNECTION_TYPES: &[&str] = &[CONNECTION_TYPE];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_azure_hypervisor"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        let attr = Self::ATTR;
        if Self::mode(config) == Some(Mode::AppClientSecret) {
            require(config, attr.application_id)?;
            require_secret(config, attr.application_secret, attr.application_secret_wo)?;
        }
        Ok(())
    }

    fn edit_request(&self, body: &mut Body, _write: Write) -> Result<()> {
        add_expiry(body, self.application_secret_expiration_date.as_deref())
    }

    /// No request can clear the id, so it outlasts a change to a system-assigned identity.
    fn edit_reply(reply: &mut Body) {
        let mode = reply.get(properties::MEMBER).map(|served| &served["AuthenticationMode"]);
        let is_system_assigned = mode.is_some_and(|mode| mode == "SystemAssignedManagedIdentity");
        if is_system_assigned || reply.get("ApplicationId").is_some_and(|id| id == "") {
            reply.remove("ApplicationId");
        }
    }

    fn complete_import(&mut self, live: &LiveObject) {
        self.application_secret_expiration_date = served_expiry(live);
    }
}

fn parse_date(text: &str) -> Result<Date> {
    match text.parse::<Date>() {
        Ok(day) if day.to_string() == text && (1900..=2199).contains(&day.year()) => Ok(day),
        _ => bail!("expected a date from 1900 to 2199 as YYYY-MM-DD, but found {text:?}"),
    }
}

pub fn check_date(text: &str) -> Result<()> {
    parse_date(text).map(drop)
}

pub fn add_expiry(body: &mut Body, last_day: Option<&str>) -> Result<()> {
    let last_day = last_day.map_or(Ok(NO_EXPIRY), parse_date)?;
    let expiry = Offset::UTC.to_timestamp(last_day.at(23, 59, 59, 0))?;
    payload::prepend_metadata(body, Pair::new(EXPIRY_ENTRY, expiry.as_millisecond().to_string()));
    Ok(())
}

pub fn served_expiry(live: &LiveObject) -> Option<String> {
    let milliseconds = metadata::value_of(&live.metadata, EXPIRY_ENTRY)?.parse().ok()?;
    let last_day = Offset::UTC.to_datetime(Timestamp::from_millisecond(milliseconds).ok()?).date();
    let text = last_day.to_string();
    // citrix/citrix sends a time in the year 1 for a date that does not exist.
    if last_day == NO_EXPIRY || check_date(&text).is_err() { None } else { Some(text) }
}
