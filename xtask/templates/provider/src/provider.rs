//! The `provider` block, and the configured provider.

use interlock::{Catalog, Cx, Error, Model, Provider, Result, ResultExt, Secret, Tls};
use interlock_http::{Client, Credentials};

use crate::api::Api;
use crate::item::Item;

/// How connection errors name the argument to change.
const NAMES: interlock_http::Settings = interlock_http::Settings {
    address: "`endpoint`",
    ca: "`ca_cert`",
    insecure: "`insecure`",
    plain_text: None,
    client_certificate: None,
};

/// Manages items in sample.
#[derive(Model)]
pub struct Settings {
    /// The URL of the service's API.
    endpoint: String,
    /// The API token.
    #[tf(env = "SAMPLE_TOKEN")]
    token: Option<Secret>,
    /// Certificates to trust besides the system's, as PEM.
    ca_cert: Option<String>,
    /// Accept any server certificate.
    #[tf(default = false)]
    insecure: bool,
}

/// The configured provider. Nothing is contacted until a resource needs it.
pub struct Service {
    pub(crate) api: Api,
}

impl Provider for Service {
    type Config = Settings;
    const TYPE_NAME: &str = "sample";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.resource::<Item>();
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        let attr = Settings::ATTR;
        let Some(token) = settings.token else {
            let cure = "Set `token` or SAMPLE_TOKEN.";
            return Err(Error::new("The provider has no token").hint(cure).at(attr.token));
        };
        let mut tls = Tls::default().insecure(settings.insecure);
        if let Some(pem) = &settings.ca_cert {
            tls = tls.trust(pem).at(attr.ca_cert)?;
        }
        let builder = Client::builder(&settings.endpoint, NAMES).at(attr.endpoint)?;
        let credentials = Credentials::bearer(&token).at(attr.token)?;
        Ok(Self { api: Api(builder.tls(tls).build()?.with_credentials(credentials)) })
    }
}
