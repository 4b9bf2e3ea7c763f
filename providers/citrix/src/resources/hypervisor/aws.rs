//! `citrix_aws_hypervisor` and `citrix_amazon_workspaces_core_hypervisor`.

use interlock::check::not_blank;
use interlock::{Config, Cx, Error, Maybe, Model, Result, Secret, bail};

use super::parts::{
    Administration, SecretsVersion, SystemProxy, check_secret, forbid, require, require_secret,
};
use super::{Platform, Write, daas};
use crate::api::Api;
use crate::resources::{Body, body};

pub const CONNECTION_TYPE: &str = "AWS";
/// The text that stands for both keys when the connection uses an IAM role.
const ROLE_KEY: &str = "role_based_auth";
/// The first versions of the orchestration API with WorkSpaces Core, and with its proxy setting.
const WORKSPACES_SINCE: u64 = 125;
const WORKSPACES_PROXY_SINCE: u64 = 126;

/// A connection to Amazon EC2.
#[derive(Clone, Default, Model)]
pub struct Aws {
    /// The region, such as `us-east-1`.
    #[tf(replace, concealed, check = not_blank)]
    region: String,
    /// The id of the access key.
    #[tf(mask, check = not_blank)]
    api_key: String,
    /// The secret access key. A create or an update needs this or `secret_key_wo`.
    #[tf(concealed, check = check_secret)]
    secret_key: Option<Secret>,
    /// The write-only form of `secret_key`.
    #[tf(write_only, check = check_secret)]
    secret_key_wo: Option<Secret>,
    #[tf(flatten)]
    version: SecretsVersion,
    #[tf(flatten)]
    proxy: SystemProxy,
    #[tf(flatten)]
    administration: Administration,
}

impl Platform for Aws {
    const TYPE_NAME: &str = "citrix_aws_hypervisor";
    const CONNECTION_TYPES: &[&str] = &[CONNECTION_TYPE];
    const MOVED_FROM: &[&str] = &[daas::TYPE_NAME, "citrix_daas_aws_hypervisor"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        require_secret(config, Self::ATTR.secret_key, Self::ATTR.secret_key_wo)
    }
}

/// A connection to Amazon WorkSpaces Core, for Citrix Cloud only. It needs either both keys or
/// `use_iam_role`.
#[derive(Clone, Default, Model)]
#[tf(validate = Self::check_role)]
pub struct WorkSpaces {
    /// The region, such as `us-east-1`.
    #[tf(replace, concealed, check = not_blank)]
    region: String,
    /// The id of the access key.
    #[tf(mask, check = check_key)]
    api_key: Option<String>,
    /// The secret access key.
    #[tf(concealed, check = check_secret_key)]
    secret_key: Option<Secret>,
    /// The write-only form of `secret_key`.
    #[tf(write_only, check = check_secret_key)]
    secret_key_wo: Option<Secret>,
    /// Whether to sign in with the IAM role of the Cloud Connectors instead of keys.
    #[tf(default = false)]
    use_iam_role: bool,
    #[tf(flatten)]
    version: SecretsVersion,
    #[tf(flatten)]
    proxy: SystemProxy,
    #[tf(flatten)]
    administration: Administration,
}

fn check_key(key: &str) -> Result<()> {
    if key.eq_ignore_ascii_case(ROLE_KEY) {
        bail!("this text is reserved; remove both keys and set `use_iam_role = true`");
    }
    not_blank(key)
}

fn check_secret_key(key: &Secret) -> Result<()> {
    check_key(key.expose())
}

impl WorkSpaces {
    fn check_role(config: &Config<Self>) -> Result<()> {
        if config.get(Self::ATTR.use_iam_role) == Maybe::Known(true) {
            let reason = "together with `use_iam_role`";
            forbid(config, Self::ATTR.api_key, reason)?;
            forbid(config, Self::ATTR.secret_key, reason)?;
            forbid(config, Self::ATTR.secret_key_wo, reason)?;
        }
        Ok(())
    }
}

impl Platform for WorkSpaces {
    const TYPE_NAME: &str = "citrix_amazon_workspaces_core_hypervisor";
    const CONNECTION_TYPES: &[&str] = &["AmazonWorkSpacesCore"];

    fn check_credentials(config: &Config<Self>) -> Result<()> {
        if let Maybe::Null | Maybe::Known(false) = config.get(Self::ATTR.use_iam_role) {
            require(config, Self::ATTR.api_key)?;
            require_secret(config, Self::ATTR.secret_key, Self::ATTR.secret_key_wo)?;
        }
        Ok(())
    }

    async fn check_site(config: &Config<Self>, api: &Api, cx: &Cx) -> Result<()> {
        if !api.is_cloud() {
            bail!("Amazon WorkSpaces Core connections exist only in Citrix Cloud");
        }
        // A site that does not give its version is left to refuse the request itself.
        let Some(version) = api.version(cx).await? else { return Ok(()) };
        let too_old = |feature: &str, since: u64| {
            Error::new(format!("{feature} needs API version {since}, and the site has {version}"))
        };
        if version < WORKSPACES_SINCE {
            return Err(too_old("Amazon WorkSpaces Core", WORKSPACES_SINCE));
        }
        let proxy = SystemProxy::ATTR.use_system_proxy_for_hypervisor_traffic_on_connectors;
        let uses_proxy = config.part::<SystemProxy>().get(proxy.clone()) == Maybe::Known(true);
        if uses_proxy && version < WORKSPACES_PROXY_SINCE {
            return Err(too_old("The system proxy", WORKSPACES_PROXY_SINCE).at(proxy));
        }
        Ok(())
    }

    fn edit_request(&self, body: &mut Body, _write: Write) -> Result<()> {
        body.remove("UseIamRole");
        if self.use_iam_role {
            body.extend(body!("ApiKey": ROLE_KEY, "SecretKey": ROLE_KEY));
        }
        Ok(())
    }

    fn edit_reply(reply: &mut Body) {
        let key = reply.get("ApiKey").and_then(|key| key.as_str());
        if key.is_some_and(|key| key.eq_ignore_ascii_case(ROLE_KEY)) {
            reply.remove("ApiKey");
            reply.extend(body!("UseIamRole": true));
        }
    }
}
