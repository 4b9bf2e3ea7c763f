//! From the provider's settings to an HTTP client.

use interlock::text::given;
use interlock::{Attr, Error, Path, Result, ResultExt, Secret};
use interlock_http::{Client, Tls};

use crate::api;
use crate::settings::{SelfManaged, Settings};
use crate::sign_in::{ApiToken, Pinniped};

/// TMC throttles at around fifty parallel resources.
const MAX_IN_FLIGHT: usize = 16;
const SETTINGS: interlock_http::Settings = interlock_http::Settings {
    address: "`endpoint` (for a sign-in, `vmw_cloud_endpoint` or `oidc_issuer`)",
    ca: "`ca_cert` or `ca_file`",
    insecure: "`insecure_allow_unverified_ssl`",
    plain_text: None,
    client_certificate: Some("`client_auth_cert` and `client_auth_key`"),
};

fn needed<T, V>(value: Option<V>, attr: Attr<Settings, T>, variable: &str) -> Result<V> {
    value.ok_or_else(|| {
        Error::new(format!("The provider needs `{}`", attr.path()))
            .hint(format!("Set it, or {variable}."))
            .at(attr)
    })
}

fn origin(address: &str, attr: Attr<Settings, String>) -> Result<String> {
    let host = address.split_once("://").map_or(address, |(_, host)| host).trim_end_matches('/');
    let origin = format!("https://{host}");
    Client::builder(&origin, SETTINGS).map(|_| origin).at(attr)
}

/// PEM from the argument that holds it, else from the file that the other names.
fn pem(
    inline: &Option<Secret>,
    inline_at: Attr<Settings, Secret>,
    file: &Option<String>,
    file_at: Attr<Settings, String>,
) -> Result<Option<(Secret, Path)>> {
    if let Some(pem) = Secret::given(inline) {
        return Ok(Some((pem.clone(), inline_at.path())));
    }
    let Some(file) = given(file) else { return Ok(None) };
    let pem = Tls::read_pem(file).at(file_at.clone())?;
    Ok(Some((pem.into(), file_at.path())))
}

impl Settings {
    pub(crate) fn client(&self) -> Result<Client> {
        let attr = Self::ATTR;
        let endpoint = needed(given(&self.endpoint), attr.endpoint.clone(), "TMC_ENDPOINT")?;
        let mut builder = Client::builder(&origin(endpoint, attr.endpoint)?, SETTINGS)?
            .tls(self.tls()?)
            .max_in_flight(MAX_IN_FLIGHT)
            .rule(api::verdict)
            .header("Content-Type", "application/json")?
            .header("x-client-name", "tmc-terraform-provider")?
            .header("x-client-platform", std::env::consts::OS)?
            .header("x-client-version", "1.0.2")?;
        if let Some(project) = given(&self.project_id) {
            builder = builder.header("X-Project-Id", project).at(attr.project_id)?;
        }
        let client = builder.build()?;

        match (Secret::given(&self.vmw_cloud_api_token), &self.self_managed) {
            (Some(token), None) => {
                let origin = origin(self.vmw_cloud_endpoint.trim(), attr.vmw_cloud_endpoint)?;
                Ok(client.with_sign_in(ApiToken { origin, token: token.trimmed() }))
            }
            (None, Some(login)) => {
                let block = attr.self_managed;
                let issuer_at = block.then(SelfManaged::ATTR.oidc_issuer);
                let username_at = block.then(SelfManaged::ATTR.username);
                let password_at = block.then(SelfManaged::ATTR.password);
                let issuer = needed(given(&login.oidc_issuer), issuer_at.clone(), "OIDC_ISSUER")?;
                let origin = origin(issuer, issuer_at)?;
                let username = needed(given(&login.username), username_at, "TMC_SM_USERNAME")?;
                let password = Secret::given(&login.password);
                let password = needed(password, password_at, "TMC_SM_PASSWORD")?.without_line_end();
                Ok(client.with_sign_in(Pinniped { origin, username: username.into(), password }))
            }
            (Some(_), Some(_)) => {
                let summary = "`vmw_cloud_api_token` and `self_managed` cannot be used together";
                let hint = "The first is for the hosted service; remove one of them.";
                Err(Error::new(summary).hint(hint).at(attr.self_managed))
            }
            (None, None) => Err(Error::new("The provider has no credentials").hint(
                "Set `vmw_cloud_api_token` (or VMW_CLOUD_API_TOKEN), or add a `self_managed` block.",
            )),
        }
    }

    fn tls(&self) -> Result<Tls> {
        let attr = Self::ATTR;
        let mut tls = Tls::default().insecure(self.insecure_allow_unverified_ssl);
        if let Some((roots, at)) = pem(&self.ca_cert, attr.ca_cert, &self.ca_file, attr.ca_file)? {
            tls = tls
                .without_system_roots()
                .trust(roots.expose())
                .context(format!("Cannot use `{at}`"))
                .at(at)?;
        }
        let certificate = pem(
            &self.client_auth_cert,
            attr.client_auth_cert,
            &self.client_auth_cert_file,
            attr.client_auth_cert_file,
        )?;
        let key = pem(
            &self.client_auth_key,
            attr.client_auth_key,
            &self.client_auth_key_file,
            attr.client_auth_key_file,
        )?;
        match (certificate, key) {
            (Some((certificate, at)), Some((key, _))) => tls
                .identity(certificate.expose(), &key)
                .context(format!("Cannot use `{at}`"))
                .at(at),
            (Some((_, at)), None) => {
                Err(Error::new(format!("`{at}` needs `client_auth_key` or `client_auth_key_file`"))
                    .at(at))
            }
            (None, _) => Ok(tls),
        }
    }
}
