//! The connections to platforms that users run themselves.

use interlock::check::not_blank;
use interlock::{Config, Model, Result, Secret, bail};

use super::parts::{
    Administration, HighLimits, Login, ScvmmLimits, SecretsVersion, UsualLimits, WakeOnLanLimits,
    check_secret, check_thumbprint, require_secret,
};
use super::{Platform, Write};
use crate::resources::names::check_names;
use crate::resources::{Body, body};

#[derive(Clone, Default, Model)]
struct Thumbprints {
    /// The SHA-1 or SHA-256 thumbprints of the certificates to trust. They change in place.
    #[tf(check = check_names, each = check_thumbprint)]
    ssl_thumbprints: Option<Vec<String>>,
}

/// A connection to VMware vSphere.
#[derive(Clone, Default, Model)]
pub struct VSphere {
    /// The URLs of vCenter.
    #[tf(check = check_names, each = not_blank)]
    addresses: Vec<String>,
    #[tf(flatten)]
    login: Login,
    #[tf(flatten)]
    thumbprints: Thumbprints,
    #[tf(flatten)]
    limits: UsualLimits,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for VSphere {
    const TYPE_NAME: &str = "citrix_vsphere_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["VCenter"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        Login::check(&config.part())
    }
}

/// A connection to XenServer.
#[derive(Clone, Default, Model)]
pub struct XenServer {
    /// The URLs of the hosts, each starting with `http://` or `https://`.
    #[tf(check = check_names, each = check_url)]
    addresses: Vec<String>,
    #[tf(flatten)]
    login: Login,
    #[tf(flatten)]
    thumbprints: Thumbprints,
    #[tf(flatten)]
    limits: UsualLimits,
    #[tf(flatten)]
    administration: Administration,
}

fn check_url(address: &str) -> Result<()> {
    match address.to_lowercase().split_once("://") {
        Some(("http" | "https", host)) => not_blank(host),
        _ => bail!("expected a URL that starts with http:// or https://, but found {address:?}"),
    }
}

impl Platform for XenServer {
    const TYPE_NAME: &str = "citrix_xenserver_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["XenServer"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        Login::check(&config.part())
    }
}

/// A connection to Nutanix AHV.
#[derive(Clone, Default, Model)]
pub struct Nutanix {
    /// The addresses of the cluster.
    #[tf(check = check_names, each = not_blank)]
    addresses: Vec<String>,
    #[tf(flatten)]
    login: Login,
    #[tf(flatten)]
    limits: HighLimits,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for Nutanix {
    const TYPE_NAME: &str = "citrix_nutanix_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["Custom"];
    const PLUGIN: Option<&str> = Some("AcropolisFactory");

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        Login::check(&config.part())
    }
}

/// A connection to Microsoft System Center Virtual Machine Manager.
#[derive(Clone, Default, Model)]
pub struct Scvmm {
    /// The host names of the management servers.
    #[tf(check = check_names, each = not_blank)]
    addresses: Vec<String>,
    #[tf(flatten)]
    login: Login,
    #[tf(flatten)]
    limits: ScvmmLimits,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for Scvmm {
    const TYPE_NAME: &str = "citrix_scvmm_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["SCVMM"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        Login::check(&config.part())
    }
}

/// A connection to HPE Moonshot.
#[derive(Clone, Default, Model)]
pub struct Moonshot {
    /// The IP addresses or host names of the chassis, without a scheme.
    #[tf(check = check_names, each = check_host)]
    addresses: Vec<String>,
    #[tf(flatten)]
    login: Login,
    #[tf(flatten)]
    thumbprints: Thumbprints,
    #[tf(flatten)]
    limits: UsualLimits,
    #[tf(flatten)]
    administration: Administration,
}

fn check_host(address: &str) -> Result<()> {
    if address.contains('/') {
        bail!("expected an IP address or a host name without a scheme, but found {address:?}");
    }
    not_blank(address)
}

impl Platform for Moonshot {
    const TYPE_NAME: &str = "citrix_hpe_moonshot_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["Custom"];
    const PLUGIN: Option<&str> = Some("HPMoonshotFactory");

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        Login::check(&config.part())
    }
}

/// A connection to Red Hat OpenShift.
#[derive(Clone, Default, Model)]
pub struct OpenShift {
    /// The URLs of the cluster's API.
    #[tf(check = check_names, each = not_blank)]
    addresses: Vec<String>,
    /// The token of a service account. A create or an update needs this or its write-only form.
    #[tf(api = "password", concealed, check = check_secret)]
    service_account_token: Option<Secret>,
    /// The write-only form of `service_account_token`.
    #[tf(write_only, check = check_secret)]
    service_account_token_wo: Option<Secret>,
    /// The SHA-1 or SHA-256 thumbprints of the certificates to trust. They change in place.
    #[tf(check = check_names, each = check_thumbprint)]
    ssl_thumbprints: Vec<String>,
    #[tf(flatten)]
    version: SecretsVersion,
    #[tf(flatten)]
    limits: HighLimits,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for OpenShift {
    const TYPE_NAME: &str = "citrix_openshift_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["OpenShift"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        let attr = Self::ATTR;
        require_secret(config, attr.service_account_token, attr.service_account_token_wo)
    }

    fn edit_request(&self, body: &mut Body, write: Write) -> Result<()> {
        if write == Write::Create {
            body.extend(body!("UserName": "__SERVICE_ACCOUNT__"));
        }
        Ok(())
    }
}

/// A connection that wakes Remote PC Access machines with Wake on LAN.
#[derive(Clone, Default, Model)]
pub struct WakeOnLan {
    #[tf(flatten)]
    limits: WakeOnLanLimits,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for WakeOnLan {
    const TYPE_NAME: &str = "citrix_remote_pc_wake_on_lan_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["Custom"];
    const PLUGIN: Option<&str> = Some("VdaWOLMachineManagerFactory");

    fn check_credentials(_config: &Config<Self>) -> Result<()> {
        Ok(())
    }

    /// The service requires a login and an address, although this plugin uses neither.
    fn edit_request(&self, body: &mut Body, _write: Write) -> Result<()> {
        body.extend(body!("UserName": "N/A", "Password": "N/A", "Addresses": ["N/A"]));
        Ok(())
    }
}
