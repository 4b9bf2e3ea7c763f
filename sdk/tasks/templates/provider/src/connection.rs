//! From the settings to an HTTP client.

use interlock::{Error, Result, ResultExt, Secret, Tls};
use interlock_http::{Client, Credentials};

use crate::settings::Settings;

/// How connection errors name the argument to change.
const NAMES: interlock_http::Settings = interlock_http::Settings {
    address: "`endpoint`",
    ca: "`ca_file`",
    insecure: "`insecure`",
    plain_text: None,
    client_certificate: None,
};

pub fn client(settings: Settings) -> Result<Client> {
    let attr = Settings::ATTR;
    let Some(token) = Secret::given(&settings.token).map(Secret::trimmed) else {
        let hint = "Set `token` or SAMPLE_TOKEN.";
        return Err(Error::new("The provider has no token").hint(hint).at(attr.token));
    };
    let mut tls = Tls::default().insecure(settings.insecure);
    if let Some(file) = settings.ca_file {
        tls = Tls::read_pem(file).and_then(|pem| tls.trust(&pem)).at(attr.ca_file)?;
    }
    let client = Client::builder(&settings.endpoint, NAMES).at(attr.endpoint)?.tls(tls).build()?;
    Ok(client.with_credentials(Credentials::bearer(&token).at(attr.token)?))
}
