//! From the provider's settings to hosts and an HTTP client.

use interlock::{Error, Result, Secret, bail};
use interlock_http::{Client, Tls};

use crate::api::{self, Api, Locations, Routing};
use crate::sign_in::{Flow, Login};

/// The customer id in on-premises routes.
pub const ON_PREMISES: &str = "CitrixOnPremises";

const SETTINGS: interlock_http::Settings = interlock_http::Settings {
    address: "`hostname` (or `environment` and `customer_id`)",
    ca: "the system's store or SSL_CERT_FILE",
    insecure: "`disable_ssl_verification` (on-premises only)",
    plain_text: None,
    client_certificate: None,
};

struct Cloud {
    name: &'static str,
    /// For government clouds, the domain under which each customer has a host.
    api_host: &'static str,
    /// Government clouds sign in at a service of their own.
    trust_host: Option<&'static str>,
    /// They keep their resource locations at another too.
    registry_host: Option<&'static str>,
}

impl Cloud {
    const fn commercial(name: &'static str, api_host: &'static str) -> Self {
        Self { name, api_host, trust_host: None, registry_host: None }
    }
}

const CLOUDS: [Cloud; 6] = [
    Cloud::commercial("Production", "api.cloud.com"),
    Cloud::commercial("Staging", "api.cloudburrito.com"),
    Cloud::commercial("Japan", "api.citrixcloud.jp"),
    Cloud::commercial("JapanStaging", "api.citrixcloudstaging.jp"),
    Cloud {
        name: "Gov",
        api_host: "xendesktop.us",
        trust_host: Some("trust.citrixworkspacesapi.us"),
        registry_host: Some("registry.citrixworkspacesapi.us"),
    },
    Cloud {
        name: "GovStaging",
        api_host: "xdstaging.us",
        trust_host: Some("trust.ctxwsstgapi.us"),
        registry_host: Some("registry.ctxwsstgapi.us"),
    },
];

fn cloud(name: &str) -> Result<&'static Cloud> {
    let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Production");
    CLOUDS.iter().find(|cloud| cloud.name == name).ok_or_else(|| {
        Error::new(format!(
            "expected one of {}, but found {name:?}",
            CLOUDS.map(|cloud| cloud.name).join(", ")
        ))
    })
}

pub fn check_environment(name: &str) -> Result<()> {
    cloud(name).map(drop)
}

/// The settings, with their three sources merged.
pub struct Connection {
    pub hostname: Option<String>,
    pub environment: Option<String>,
    /// `None` on-premises.
    pub customer: Option<String>,
    pub login: Option<(String, Secret)>,
    pub access_token: Option<Secret>,
    pub insecure: bool,
    pub disabled: bool,
}

impl Connection {
    pub fn api(&self) -> Result<Api> {
        let hostname = self.hostname.as_deref().map(bare_host).transpose()?;
        let (host, token_host, flow) = match &self.customer {
            Some(customer) => self.in_the_cloud(customer, hostname)?,
            None => {
                let cure = "Set it (or CITRIX_HOSTNAME) for a delivery controller, or `customer_id` for Citrix Cloud. \
                            CITRIX_HOSTNAME is ignored when the block sets `environment`.";
                let host = hostname
                    .ok_or_else(|| Error::new("The provider has no `hostname`").hint(cure))?;
                (host.to_owned(), host.to_owned(), Flow::OnPremises)
            }
        };
        let client = self.client(&format!("https://{host}"))?;
        let access_token = if self.customer.is_some() { self.access_token.clone() } else { None };
        let login =
            Login::new(flow, format!("https://{token_host}"), self.login.clone(), access_token)?;
        let routing = if self.customer.is_some() && host.starts_with("api.") {
            Routing::Gateway
        } else {
            Routing::Direct
        };
        Ok(Api::new(
            client.with_sign_in(login),
            self.customer.as_deref().unwrap_or(ON_PREMISES),
            routing,
        ))
    }

    /// The service for resource locations, which shares the sign-in of `api`. `hostname` does not
    /// replace its host.
    pub fn locations(&self, api: &Api) -> Result<Locations> {
        let Some(customer) = &self.customer else {
            return Err(Error::new("Resource locations exist only in Citrix Cloud")
                .hint("On-premises, make a `citrix_zone` with a `name` instead."));
        };
        let cloud = cloud(self.environment.as_deref().unwrap_or_default())?;
        let base = match cloud.registry_host {
            Some(registry) => format!("https://{registry}/{customer}/resourcelocations"),
            None => format!("https://{}/resourcelocations", cloud.api_host),
        };
        Ok(Locations::new(self.client(&base)?.with_credentials_of(api.client()), customer))
    }

    fn client(&self, base: &str) -> Result<Client> {
        Client::builder(base, SETTINGS)?
            .tls(Tls::default().insecure(self.insecure))
            .header("Accept", "application/json")?
            .header(
                "User-Agent",
                concat!("citrix-terraform-provider/", env!("CARGO_PKG_VERSION"), " (Interlock)"),
            )?
            .rule(api::verdict)
            .build()
    }

    /// The API's host, the sign-in's host and the way to sign in.
    fn in_the_cloud(
        &self,
        customer: &str,
        hostname: Option<&str>,
    ) -> Result<(String, String, Flow)> {
        if self.insecure {
            return Err(Error::new("`disable_ssl_verification` is for on-premises sites only")
                .hint("Remove it, or remove `customer_id`."));
        }
        // It becomes part of a host name, to which the token is then sent.
        if !customer.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            bail!("The provider's `customer_id` may hold only letters, digits, `-` and `_`");
        }
        let cloud = cloud(self.environment.as_deref().unwrap_or_default())?;
        let (host, token_host, flow) = match cloud.trust_host {
            Some(trust) => (
                format!("{customer}.{}", cloud.api_host),
                trust,
                Flow::Government(customer.to_owned()),
            ),
            None => (cloud.api_host.to_owned(), cloud.api_host, Flow::Cloud(customer.to_owned())),
        };
        Ok((hostname.map_or(host, str::to_owned), token_host.to_owned(), flow))
    }
}

fn bare_host(hostname: &str) -> Result<&str> {
    let host = match hostname.split_once("://") {
        Some((scheme, host)) if scheme.eq_ignore_ascii_case("https") => host,
        _ => hostname,
    };
    let host = host.trim_end_matches('/');
    if host.contains('/') {
        return Err(Error::new("The provider's `hostname` is not a host")
            .hint("Write `host` or `host:port`; HTTPS is always used."));
    }
    Ok(host)
}
