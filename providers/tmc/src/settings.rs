//! The `provider "tanzu-mission-control"` block.

use interlock::{Model, Secret};

/// Manages clusters, with their namespaces, access policies and add-ons, in Tanzu Mission Control.
/// Give `vmw_cloud_api_token` for the hosted service, or a `self_managed` block. The TLS settings
/// and the proxy variables apply to every call, sign-in included.
#[derive(Model)]
pub struct Settings {
    /// The service, as `host` or `host:port`. HTTPS is always used.
    #[tf(env = "TMC_ENDPOINT")]
    pub(crate) endpoint: Option<String>,
    /// The project of the hosted service.
    #[tf(env = "PROJECT_ID")]
    pub(crate) project_id: Option<String>,
    /// Where the hosted service signs in.
    #[tf(env = "VMW_CLOUD_ENDPOINT", default = "console.tanzu.broadcom.com")]
    pub(crate) vmw_cloud_endpoint: String,
    /// An API token for the hosted service. One that needs a second factor will not work.
    #[tf(env = "VMW_CLOUD_API_TOKEN", env_unless = ["self_managed"])]
    pub(crate) vmw_cloud_api_token: Option<Secret>,
    /// Signs in to a self-managed installation. Its variables count only if the block is there.
    #[tf(block)]
    pub(crate) self_managed: Option<SelfManaged>,
    /// Accept any server certificate.
    #[tf(env = "INSECURE_ALLOW_UNVERIFIED_SSL", env_unless = ["ca_cert", "ca_file"], default = false)]
    pub(crate) insecure_allow_unverified_ssl: bool,
    /// Path of PEM certificates to trust instead of the system's.
    #[tf(env = "CA_FILE", env_unless = ["ca_cert", "insecure_allow_unverified_ssl"])]
    pub(crate) ca_file: Option<String>,
    /// The same as text. It wins over `ca_file`.
    #[tf(env = "CA_CERT", env_unless = ["ca_file", "insecure_allow_unverified_ssl"])]
    pub(crate) ca_cert: Option<Secret>,
    /// Path of a PEM client certificate.
    #[tf(env = "CLIENT_AUTH_CERT_FILE", env_unless = ["client_auth_cert"])]
    pub(crate) client_auth_cert_file: Option<String>,
    /// Path of its PEM key.
    #[tf(env = "CLIENT_AUTH_KEY_FILE", env_unless = ["client_auth_key"])]
    pub(crate) client_auth_key_file: Option<String>,
    /// A client certificate as text. It wins over the file.
    #[tf(env = "CLIENT_AUTH_CERT", env_unless = ["client_auth_cert_file"])]
    pub(crate) client_auth_cert: Option<Secret>,
    /// Its key as text.
    #[tf(env = "CLIENT_AUTH_KEY", env_unless = ["client_auth_key_file"])]
    pub(crate) client_auth_key: Option<Secret>,
}

#[derive(Model)]
pub(crate) struct SelfManaged {
    /// The Pinniped Supervisor, as `host` or `host:port`.
    #[tf(env = "OIDC_ISSUER")]
    pub(crate) oidc_issuer: Option<String>,
    /// The user.
    #[tf(env = "TMC_SM_USERNAME")]
    pub(crate) username: Option<String>,
    /// The password. A refused one is not tried again in the same run.
    #[tf(env = "TMC_SM_PASSWORD")]
    pub(crate) password: Option<Secret>,
}
