//! The `provider "citrix"` block, in its flat form and its `cvad_config` form.

use interlock::text::given;
use interlock::{Attr, Config, Cx, Error, Maybe, Model, Secret};

use crate::connection::{Connection, ON_PREMISES, check_environment};

/// Manages resource locations, zones, hypervisor connections and resource pools in Citrix DaaS or on
/// an on-premises delivery controller. Each setting is taken from `cvad_config`, else from the
/// argument of the same name, else from its variable.
#[derive(Model)]
pub struct Settings {
    /// On-premises: the delivery controller, as `host` or `host:port`. In the cloud it replaces the
    /// API's host, but never that of the sign-in.
    #[tf(env = "CITRIX_HOSTNAME", env_unless = ["customer_id", "environment", "cvad_config.hostname", "cvad_config.customer_id", "cvad_config.environment"])]
    hostname: Option<String>,
    /// The cloud: `Production` (the default), `Staging`, `Japan`, `JapanStaging`, `Gov` or `GovStaging`.
    #[tf(env = "CITRIX_ENVIRONMENT", env_unless = ["cvad_config.environment"], check = check_environment)]
    environment: Option<String>,
    /// The Citrix Cloud customer. Empty or `CitrixOnPremises` means on-premises.
    #[tf(env = "CITRIX_CUSTOMER_ID", env_unless = ["hostname", "disable_ssl_verification", "cvad_config.customer_id", "cvad_config.hostname", "cvad_config.disable_ssl_verification"])]
    #[tf(canonical = cloud_customer)]
    customer_id: Option<String>,
    /// The API client's id; on-premises, `DOMAIN\user`.
    #[tf(env = "CITRIX_CLIENT_ID", env_unless = ["access_token", "cvad_config.client_id"])]
    client_id: Option<String>,
    /// Its secret, or the user's password. A refused one is not tried again in the same run.
    #[tf(env = "CITRIX_CLIENT_SECRET", env_unless = ["cvad_config.client_secret"])]
    client_secret: Option<Secret>,
    /// Cloud only: a token to use until it expires, which spares a sign-in.
    #[tf(env = "CITRIX_ACCESS_TOKEN", env_unless = ["client_id", "client_secret", "cvad_config.client_id", "cvad_config.client_secret"])]
    access_token: Option<Secret>,
    /// On-premises only: accept any server certificate.
    #[tf(env = "CITRIX_DISABLE_SSL_VERIFICATION", env_unless = ["customer_id", "cvad_config.customer_id"])]
    disable_ssl_verification: Option<bool>,
    /// Never contact DaaS. Only resource locations then work.
    #[tf(env = "CITRIX_DISABLE_DAAS_CLIENT")]
    disable_daas_client: Option<bool>,
    /// The same settings, as citrix/citrix has had them since v1.0.
    cvad_config: Option<Cvad>,
    /// Accepted and unused.
    storefront_remote_host: Maybe<StoreFront>,
    /// Accepted and unused.
    wem_on_prem_config: Maybe<Wem>,
}

#[derive(Default, Model)]
struct Cvad {
    /// See `hostname`.
    hostname: Option<String>,
    /// See `environment`.
    #[tf(check = check_environment)]
    environment: Option<String>,
    /// See `customer_id`.
    #[tf(canonical = cloud_customer)]
    customer_id: Option<String>,
    /// See `client_id`.
    client_id: Option<String>,
    /// See `client_secret`.
    client_secret: Option<Secret>,
    /// See `disable_ssl_verification`.
    disable_ssl_verification: Option<bool>,
    /// See `disable_daas_client`.
    disable_daas_client: Option<bool>,
    /// Unused.
    wem_region: Maybe<String>,
}

#[derive(Model)]
struct StoreFront {
    /// Unused.
    computer_name: Option<String>,
    /// Unused.
    ad_admin_username: Option<String>,
    /// Unused.
    ad_admin_password: Option<Secret>,
    /// Unused.
    disable_ssl_verification: Option<bool>,
}

#[derive(Model)]
struct Wem {
    /// Unused.
    hostname: Option<String>,
    /// Unused.
    admin_username: Option<String>,
    /// Unused.
    admin_password: Option<Secret>,
    /// Unused.
    disable_ssl_verification: Option<bool>,
}

/// The id of a cloud customer, or nothing on-premises.
fn cloud_customer(id: &str) -> String {
    if id.trim() == ON_PREMISES { String::new() } else { id.to_owned() }
}

fn expect_agreement<T: PartialEq>(
    config: &Config<Settings>,
    flat: Attr<Settings, T>,
    nested: Attr<Cvad, T>,
    cx: &Cx,
) {
    let (path, nested) = (flat.path(), config.get(Settings::ATTR.cvad_config.then(nested)));
    if config.get(flat).known().zip(nested.known()).is_some_and(|(flat, nested)| flat != nested) {
        let error = Error::new(format!("`{path}` and `cvad_config.{path}` have different values"));
        cx.error(error.hint("Remove one of them.").at(path));
    }
}

impl Settings {
    pub(crate) fn validate(config: &Config<Self>, cx: &Cx) {
        let (flat, nested) = (Self::ATTR, Cvad::ATTR);
        expect_agreement(config, flat.hostname, nested.hostname, cx);
        expect_agreement(config, flat.environment, nested.environment, cx);
        expect_agreement(config, flat.customer_id, nested.customer_id, cx);
        expect_agreement(config, flat.client_id, nested.client_id, cx);
        expect_agreement(config, flat.client_secret, nested.client_secret, cx);
        expect_agreement(
            config,
            flat.disable_ssl_verification,
            nested.disable_ssl_verification,
            cx,
        );
        expect_agreement(config, flat.disable_daas_client, nested.disable_daas_client, cx);
    }

    pub(crate) fn resolve(self, cx: &Cx) -> Connection {
        let nested = self.cvad_config.unwrap_or_default();
        let text = |nested: Option<String>, flat| given(&nested.or(flat)).map(str::to_owned);
        // Upstream takes only the word `true`, so a stray `1` must not start to turn checks off.
        let flag = |nested: Option<bool>, flat: Option<bool>, attr: Attr<Self, bool>| {
            let is_word = |variable| {
                std::env::var(variable).is_ok_and(|text| text.eq_ignore_ascii_case("true"))
            };
            nested.unwrap_or(flat == Some(true) && cx.variable_behind(attr).is_none_or(is_word))
        };
        let customer = text(nested.customer_id, self.customer_id).filter(|id| id != ON_PREMISES);
        if let Some(id) = &customer {
            cx.mask(id);
        }
        let secret = Secret::given(&nested.client_secret.or(self.client_secret))
            .map(Secret::without_line_end);
        Connection {
            hostname: text(nested.hostname, self.hostname),
            environment: text(nested.environment, self.environment),
            customer,
            login: text(nested.client_id, self.client_id).zip(secret),
            access_token: self.access_token,
            insecure: flag(
                nested.disable_ssl_verification,
                self.disable_ssl_verification,
                Self::ATTR.disable_ssl_verification,
            ),
            disabled: flag(
                nested.disable_daas_client,
                self.disable_daas_client,
                Self::ATTR.disable_daas_client,
            ),
        }
    }
}
