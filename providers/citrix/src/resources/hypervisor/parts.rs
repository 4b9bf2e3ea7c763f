//! Attributes and rules that several platforms share.

use std::collections::BTreeSet;

use interlock::check::{between, not_blank};
use interlock::{Attr, Choice, Config, Error, Model, Result, Secret, Set, bail};

use crate::resources::check_guid;
use crate::resources::metadata::{Entry, check_metadata};

/// What every type but `citrix_daas_hypervisor` has.
#[derive(Clone, Default, Model)]
pub struct Administration {
    /// The GUIDs of the administrative scopes that it is in. The built-in scopes are implied.
    #[tf(default = Set::default(), always_sent, each = check_guid, canonical = in_lower_case)]
    scopes: Set<String>,
    /// Metadata of the connection. Entries that others add are left alone.
    #[tf(check = check_metadata)]
    metadata: Option<Vec<Entry>>,
}

fn in_lower_case(ids: &[String]) -> BTreeSet<String> {
    ids.iter().map(|id| id.to_lowercase()).collect()
}

#[derive(Clone, Default, Model)]
pub struct SystemProxy {
    /// Whether the Cloud Connectors reach the platform through their system proxy.
    #[tf(default = false, api = "customProperties.UseSystemProxyForHypervisorTrafficOnConnectors")]
    pub use_system_proxy_for_hypervisor_traffic_on_connectors: bool,
}

#[derive(Clone, Default, Model)]
pub struct SecretsVersion {
    /// Change this number to send the write-only arguments again.
    #[tf(local)]
    secrets_wo_version: Option<i64>,
}

#[derive(Clone, Default, Model)]
pub struct Login {
    /// The account that Citrix signs in with.
    #[tf(api = "userName", mask, check = not_blank)]
    username: String,
    /// Its password. A create or an update needs this or `password_wo`.
    #[tf(concealed, check = check_secret)]
    password: Option<Secret>,
    /// The write-only form of `password`.
    #[tf(write_only, check = check_secret)]
    password_wo: Option<Secret>,
    /// How the password is written. A create or an update needs it.
    #[tf(concealed)]
    password_format: Option<PasswordFormat>,
    #[tf(flatten)]
    version: SecretsVersion,
}

#[derive(Choice, Clone)]
pub enum PasswordFormat {
    #[tf(name = "PlainText")]
    PlainText,
    #[tf(name = "Base64")]
    Base64,
}

impl Login {
    pub fn check(config: &Config<Self>) -> Result<()> {
        require_secret(config, Self::ATTR.password, Self::ATTR.password_wo)?;
        require(config, Self::ATTR.password_format)
    }
}

/// Defines the three limits on actions, whose defaults differ between platforms.
macro_rules! limits {
    ($name:ident: $active:expr, $new_per_minute:expr, $percentage:expr) => {
        #[derive(Clone, Default, Model)]
        pub struct $name {
            /// The most actions that may run on the platform at once.
            #[tf(default = $active, check = between(1, i32::MAX))]
            max_absolute_active_actions: i32,
            /// The most actions that may start in a minute.
            #[tf(default = $new_per_minute, check = between(1, i32::MAX))]
            max_absolute_new_actions_per_minute: i32,
            /// The most power actions that may run at once, as a percentage of the machines.
            #[tf(default = $percentage, check = between(1, i32::MAX))]
            max_power_actions_percentage_of_machines: i32,
        }
    };
}
limits!(UsualLimits: 40, 10, 20);
limits!(HighLimits: 100, 10, 20);
limits!(ScvmmLimits: 50, 10, 10);
limits!(WakeOnLanLimits: 20, 20, 40);

pub fn check_secret(secret: &Secret) -> Result<()> {
    not_blank(secret.expose())
}

pub fn check_thumbprint(text: &str) -> Result<()> {
    if ![40, 64].contains(&text.len()) || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        bail!("expected 40 or 64 hexadecimal digits without colons, but found {text:?}");
    }
    Ok(())
}

/// Fails if the argument is omitted. An unknown value passes.
pub fn require<M, T>(config: &Config<M>, attr: Attr<M, T>) -> Result<()> {
    let path = attr.path();
    if config.get(attr).is_null() {
        return Err(Error::new(format!("This connection needs `{path}`")).at(path));
    }
    Ok(())
}

/// Fails if both forms of a secret are omitted.
pub fn require_secret<M>(
    config: &Config<M>,
    stored: Attr<M, Secret>,
    write_only: Attr<M, Secret>,
) -> Result<()> {
    let path = stored.path();
    if config.get(stored).is_null() && config.get(write_only).is_null() {
        return Err(Error::new(format!("This connection needs `{path}` or `{path}_wo`"))
            .hint("The service takes the secret with every create and update.")
            .at(path));
    }
    Ok(())
}

/// Fails if the argument is set, with `reason` ending the sentence. An unknown value passes.
pub fn forbid<M, T>(config: &Config<M>, attr: Attr<M, T>, reason: &str) -> Result<()> {
    let path = attr.path();
    if config.get(attr).known().is_some() {
        return Err(Error::new(format!("`{path}` cannot be set {reason}")).at(path));
    }
    Ok(())
}
