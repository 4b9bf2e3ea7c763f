//! The `provider "tanzu-mission-control"` block, and the HTTP client that it describes.

use std::path::Path;

use interlock::{Attr, Cx, Error, Model, Result, ResultExt, Secret, text};
use interlock_http::{Client, Tls};

use crate::api;
use crate::sign_in::{ApiToken, Pinniped};

const MAX_PEM_BYTES: u64 = 8 << 20;
/// TMC throttles at around fifty parallel resources.
const MAX_IN_FLIGHT: usize = 16;
const NAMES: interlock_http::Settings = interlock_http::Settings {
    address: "`endpoint` (for a sign-in, `vmw_cloud_endpoint` or `oidc_issuer`)",
    ca: "`ca_cert` or `ca_file`",
    insecure: "`insecure_allow_unverified_ssl`",
    plain_text: None,
    client_certificate: Some("`client_auth_cert` and `client_auth_key`"),
};

/// Manages clusters and their GitOps objects in Tanzu Mission Control. Give `vmw_cloud_api_token`
/// for the hosted service, or a `self_managed` block. The TLS settings and the proxy variables
/// apply to every call, sign-in included.
#[derive(Model)]
pub struct Settings {
    /// The service, as `host` or `host:port`. HTTPS is always used.
    #[tf(env = "TMC_ENDPOINT")]
    endpoint: Option<String>,
    /// The project of the hosted service.
    #[tf(env = "PROJECT_ID")]
    project_id: Option<String>,
    /// Where the hosted service signs in.
    #[tf(env = "VMW_CLOUD_ENDPOINT", default = "console.tanzu.broadcom.com")]
    vmw_cloud_endpoint: String,
    /// An API token for the hosted service. One that needs a second factor will not work.
    #[tf(env = "VMW_CLOUD_API_TOKEN")]
    vmw_cloud_api_token: Option<Secret>,
    /// Signs in to a self-managed installation. Its variables count only if the block is there.
    #[tf(block)]
    self_managed: Option<SelfManaged>,
    /// Accept any server certificate.
    #[tf(env = "INSECURE_ALLOW_UNVERIFIED_SSL", default = false)]
    insecure_allow_unverified_ssl: bool,
    /// Path of PEM certificates to trust instead of the system's.
    #[tf(env = "CA_FILE")]
    ca_file: Option<String>,
    /// The same as text. It wins over `ca_file`.
    #[tf(env = "CA_CERT")]
    ca_cert: Option<Secret>,
    /// Path of a PEM client certificate.
    #[tf(env = "CLIENT_AUTH_CERT_FILE")]
    client_auth_cert_file: Option<String>,
    /// Path of its PEM key.
    #[tf(env = "CLIENT_AUTH_KEY_FILE")]
    client_auth_key_file: Option<String>,
    /// A client certificate as text. It wins over the file.
    #[tf(env = "CLIENT_AUTH_CERT")]
    client_auth_cert: Option<Secret>,
    /// Its key as text.
    #[tf(env = "CLIENT_AUTH_KEY")]
    client_auth_key: Option<Secret>,
}

#[derive(Model)]
struct SelfManaged {
    /// The Pinniped Supervisor, as `host` or `host:port`.
    #[tf(env = "OIDC_ISSUER")]
    oidc_issuer: Option<String>,
    /// The user.
    #[tf(env = "TMC_SM_USERNAME")]
    username: Option<String>,
    /// The password. A refused one is not tried again in the same run.
    #[tf(env = "TMC_SM_PASSWORD")]
    password: Option<Secret>,
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn given_secret(secret: &Option<Secret>) -> Option<&Secret> {
    secret.as_ref().filter(|secret| !secret.expose().trim().is_empty())
}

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
    Client::builder(&origin, NAMES).map(|_| origin).at(attr)
}

/// PEM from the argument that holds it, else from the file that the other names.
fn pem(
    inline: &Option<Secret>,
    inline_at: Attr<Settings, Secret>,
    file: &Option<String>,
    file_at: Attr<Settings, String>,
) -> Result<Option<(Secret, interlock::Path)>> {
    let read = given(file)
        .map(|path| text::read(Path::new(path), MAX_PEM_BYTES))
        .transpose()
        .at(file_at.clone())?;
    let inline = given_secret(inline).map(|pem| (pem.clone(), inline_at.path()));
    Ok(inline.or(read.map(|pem| (pem.into(), file_at.path()))))
}

impl Settings {
    pub(crate) fn client(&self, cx: &Cx) -> Result<Client> {
        let attr = Self::ATTR;
        let endpoint = needed(given(&self.endpoint), attr.endpoint.clone(), "TMC_ENDPOINT")?;
        let mut builder = Client::builder(&origin(endpoint, attr.endpoint)?, NAMES)?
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

        match (given_secret(&self.vmw_cloud_api_token), &self.self_managed) {
            (Some(token), None) => {
                let origin = origin(self.vmw_cloud_endpoint.trim(), attr.vmw_cloud_endpoint)?;
                Ok(client.with_sign_in(ApiToken { origin, token: Secret::new(token.expose().trim()) }))
            }
            (None, Some(login)) => {
                let (block, inner) = (attr.self_managed, SelfManaged::ATTR);
                let issuer_at = block.then(inner.oidc_issuer);
                Ok(client.with_sign_in(Pinniped {
                    origin: origin(needed(given(&login.oidc_issuer), issuer_at.clone(), "OIDC_ISSUER")?, issuer_at)?,
                    username: needed(given(&login.username), block.then(inner.username), "TMC_SM_USERNAME")?.to_owned(),
                    password: needed(given_secret(&login.password), block.then(inner.password), "TMC_SM_PASSWORD")?.clone(),
                }))
            }
            (Some(_), Some(_)) => {
                let token = cx.variable_behind(attr.vmw_cloud_api_token).unwrap_or("`vmw_cloud_api_token`");
                let error = Error::new(format!("{token} and `self_managed` cannot be used together"));
                Err(error.hint("The first is for the hosted service; remove one of them.").at(attr.self_managed))
            }
            (None, None) => Err(Error::new("The provider has no credentials")
                .hint("Set `vmw_cloud_api_token` (or VMW_CLOUD_API_TOKEN), or add a `self_managed` block.")),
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
