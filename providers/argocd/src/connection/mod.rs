//! From the provider's settings to an HTTP client.

mod cli_config;
mod cluster;
mod port_forward;
mod sign_in;

use interlock::text::given;
use interlock::{Cx, Error, Result, ResultExt, Secret};
use interlock_http::{Client, Tls};
use interlock_kube::Tunnel;

use crate::api;
use crate::kubernetes::Core;
use crate::settings::{Settings, split_header};
use cli_config::CliContext;
use sign_in::{Carrier, Password, SingleSignOn};

const SETTINGS: interlock_http::Settings = interlock_http::Settings {
    address: "`server_addr` (and `grpc_web_root_path`)",
    ca: "`cert_file`",
    insecure: "`insecure`",
    plain_text: Some("`plain_text`"),
    client_certificate: Some("`client_cert_file` and `client_cert_key`"),
};

pub struct Connection {
    settings: Settings,
    /// The argument or variable behind each of these, for errors.
    address_source: &'static str,
    token_source: &'static str,
    password_source: &'static str,
}

/// Where the server is and how it is spoken to.
#[derive(Default)]
struct Endpoint {
    address: String,
    root_path: String,
    plain_text: bool,
    grpc_web: bool,
    insecure: bool,
    tls: Tls,
}

impl Connection {
    pub fn new(settings: Settings, cx: &Cx) -> Self {
        let address_source = if port_forward::is_wanted(&settings) {
            port_forward::PROVENANCE
        } else {
            cx.variable_behind(Settings::ATTR.server_addr).unwrap_or("`server_addr`")
        };
        Self {
            settings,
            address_source,
            token_source: cx.variable_behind(Settings::ATTR.auth_token).unwrap_or("`auth_token`"),
            password_source: cx.variable_behind(Settings::ATTR.password).unwrap_or("`password`"),
        }
    }

    pub fn is_core(&self) -> bool {
        self.settings.core
    }

    pub fn core(&self) -> Result<Core> {
        Ok(Core::new(cluster::cluster(&self.settings)?, given(&self.settings.core_namespace)))
    }

    fn token(&self) -> Option<Secret> {
        Secret::given(&self.settings.auth_token).map(Secret::trimmed)
    }

    fn login(&self) -> Option<(&str, &Secret)> {
        given(&self.settings.username).zip(Secret::given(&self.settings.password))
    }

    /// What can be checked without files, which the same run may yet write.
    pub fn check(&self) -> Result<()> {
        let settings = &self.settings;
        if settings.core {
            return Err(core_refusal());
        }
        if given(&settings.client_cert_file).is_some() != given(&settings.client_cert_key).is_some()
        {
            return Err(Error::new(
                "The provider needs `client_cert_file` and `client_cert_key` together",
            ));
        }
        if settings.use_local_config {
            return Ok(());
        }
        let is_forwarded = port_forward::is_wanted(settings);
        if given(&settings.server_addr).is_none() && !is_forwarded {
            return Err(Error::new("The provider has no Argo CD server").hint(
                "Set `server_addr` (or ARGOCD_SERVER), `port_forward` or `use_local_config`.",
            ));
        }
        if self.token().is_none() && self.login().is_none() {
            return Err(Error::new("The provider has no credentials").hint(
                "Set `auth_token` (or ARGOCD_AUTH_TOKEN), or both `username` and `password` (or \
                 ARGOCD_AUTH_USERNAME and ARGOCD_AUTH_PASSWORD). ARGOCD_AUTH_TOKEN is ignored when \
                 the block sets `username` or `password`.",
            ));
        }
        if is_forwarded {
            return Ok(());
        }
        let url = self.endpoint(Endpoint::default()).url()?;
        // The address may come from a variable, which must not turn off the TLS that is asked for.
        let wants_tls = given(&settings.cert_file).or(given(&settings.client_cert_file)).is_some();
        if wants_tls && !settings.plain_text && url.to_lowercase().starts_with("http://") {
            let summary = format!("{} says http://, but certificates are set", self.address_source);
            return Err(Error::new(summary).hint("Write https://, or set `plain_text`."));
        }
        Ok(())
    }

    /// The client, and the tunnel that it goes through if there is one.
    pub fn open(&self) -> Result<(Client, Option<Tunnel>)> {
        self.check()?;
        let is_forwarded = port_forward::is_wanted(&self.settings);
        let tunnel = if is_forwarded { Some(port_forward::listen(&self.settings)?) } else { None };
        Ok((self.client(tunnel.as_ref())?, tunnel))
    }

    fn client(&self, tunnel: Option<&Tunnel>) -> Result<Client> {
        let settings = &self.settings;
        let context = if settings.use_local_config {
            Some(CliContext::load(given(&settings.config_path), given(&settings.context))?)
        } else {
            None
        };
        let mut endpoint = self
            .endpoint(context.as_ref().map(CliContext::endpoint).transpose()?.unwrap_or_default());
        let mut names = SETTINGS;
        if tunnel.is_some() {
            endpoint.address = port_forward::ADDRESS.to_owned();
            // No certificate is for that name: the cluster vouches for the pod.
            endpoint.insecure = true;
            names.address = "the port forwarding settings (and `grpc_web_root_path`)";
        }

        let mut builder = Client::builder(&endpoint.url()?, names)?
            .tls(self.tls(endpoint.tls)?.insecure(endpoint.insecure))
            .rule(api::verdict)
            .provenance(self.provenance(context.as_ref()));
        if let Some(tunnel) = tunnel {
            builder = builder.socket(tunnel.socket());
        }
        let mut carrier = Carrier::Bearer;
        for line in settings.headers.iter().flat_map(|lines| lines.iter()) {
            let (name, value) = split_header(line)?;
            builder =
                builder.secret_header(name, &Secret::new(value)).context("Invalid `headers`")?;
            if name.eq_ignore_ascii_case("authorization") {
                carrier = Carrier::Metadata;
            }
        }
        if let Some(agent) = given(&settings.user_agent) {
            builder = builder.header("User-Agent", agent).context("Invalid `user_agent`")?;
        }
        let client = builder.build()?;

        Ok(match (self.token(), context, self.login()) {
            (Some(token), ..) => client.with_credentials(carrier.carry(&token)?),
            (None, Some(context), _) if context.refresh_token().is_some() => {
                client.with_sign_in(SingleSignOn::new(context, carrier))
            }
            (None, Some(context), _) => client.with_credentials(carrier.carry(&context.token()?)?),
            (None, None, Some((username, password))) => client.with_sign_in(Password {
                username: username.to_owned(),
                password: password.without_line_end(),
                carrier,
            }),
            (None, None, None) => client,
        })
    }

    /// The settings, laid over what the CLI's file gave.
    fn endpoint(&self, file: Endpoint) -> Endpoint {
        let settings = &self.settings;
        Endpoint {
            address: given(&settings.server_addr).map_or(file.address, str::to_owned),
            root_path: given(&settings.grpc_web_root_path).map_or(file.root_path, str::to_owned),
            plain_text: settings.plain_text || file.plain_text,
            grpc_web: settings.grpc_web || file.grpc_web,
            insecure: settings.insecure || file.insecure,
            tls: file.tls,
        }
    }

    fn tls(&self, mut tls: Tls) -> Result<Tls> {
        let settings = &self.settings;
        if let Some(path) = given(&settings.cert_file) {
            tls = Tls::read_pem(path)
                .and_then(|pem| tls.trust(&pem))
                .context("Cannot use `cert_file`")?;
        }
        if let (Some(certificate), Some(key)) =
            (given(&settings.client_cert_file), given(&settings.client_cert_key))
        {
            let identity =
                || tls.identity(&Tls::read_pem(certificate)?, &Tls::read_pem(key)?.into());
            tls = identity().context("Cannot use `client_cert_file` and `client_cert_key`")?;
        }
        Ok(tls)
    }

    fn provenance(&self, context: Option<&CliContext>) -> String {
        let file = context.map(CliContext::describe);
        let credential = match self.token() {
            Some(_) => self.token_source,
            None => file.as_deref().unwrap_or(self.password_source),
        };
        format!(
            "The address comes from {}, and the credential from {credential}.",
            file.as_deref().unwrap_or(self.address_source)
        )
    }
}

fn core_refusal() -> Error {
    Error::new("Tokens cannot be managed in `core` mode").hint(
        "Only an Argo CD API server mints them. Give these resources a second provider block, with \
         an `alias` and with `server_addr` or `port_forward`.",
    )
}

impl Endpoint {
    fn url(&self) -> Result<String> {
        let (scheme, rest) = match self.address.split_once("://") {
            Some((scheme, _)) if self.plain_text && scheme.eq_ignore_ascii_case("https") => {
                return Err(Error::new("`server_addr` says https://, but `plain_text` is set")
                    .hint("Remove one of the two."));
            }
            Some((scheme, rest)) => (Some(scheme), rest),
            None => (None, self.address.as_str()),
        };
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let root_path = self.root_path.trim_matches('/');
        let has_port = host.rsplit(']').next().is_some_and(|end| end.contains(':'));
        // The Go provider dials gRPC on 443 whatever the scheme.
        let is_grpc = scheme.is_none() && !self.grpc_web && root_path.is_empty();
        let port = if is_grpc && !has_port { ":443" } else { "" };
        let scheme = scheme.unwrap_or(if self.plain_text { "http" } else { "https" });
        let path = [path.trim_matches('/'), root_path].join("/");
        Ok(format!("{scheme}://{host}{port}/{}", path.trim_matches('/')))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_mean_what_they_do_upstream() {
        let url = |address: &str, root_path: &str, plain_text, grpc_web| {
            let address = address.to_owned();
            let root_path = root_path.to_owned();
            Endpoint { address, root_path, plain_text, grpc_web, ..Endpoint::default() }.url().ok()
        };
        assert_eq!(url("cd", "", false, false).unwrap(), "https://cd:443/");
        assert_eq!(url("cd", "", true, false).unwrap(), "http://cd:443/");
        assert_eq!(url("cd", "", true, true).unwrap(), "http://cd/");
        assert_eq!(url("[::1]", "", true, false).unwrap(), "http://[::1]:443/");
        assert_eq!(url("cd:8080/a/", "/b/", false, false).unwrap(), "https://cd:8080/a/b");
        assert_eq!(url("http://cd/", "", false, false).unwrap(), "http://cd/");
        assert_eq!(url("https://cd", "", true, false), None);
    }
}
