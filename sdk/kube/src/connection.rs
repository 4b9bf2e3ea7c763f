//! From a provider's settings to a client configuration.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Error, Maybe, Model, Result, ResultExt, Secret, bail, file, text};
use interlock_http::{Client, Settings, Tls};

use crate::Status;
use crate::credentials;
use crate::kubeconfig::{Context, Kubeconfig, Merged, Plugin, Server, User, Variable};

/// A little over the server's own limit on a request.
const ATTEMPT: Duration = Duration::from_secs(70);
const SETTINGS: Settings = Settings {
    address: "`host`, `tls_server_name` or the kubeconfig's cluster",
    ca: "`cluster_ca_certificate` or the kubeconfig",
    insecure: "`insecure`",
    plain_text: None,
    client_certificate: Some("`client_certificate` or the kubeconfig's user"),
};

/// Where the kubeconfig is.
#[derive(Clone, Debug, Default)]
pub enum Source {
    /// There is none, so [`Connection::host`] must be set.
    #[default]
    None,
    /// One file; a leading `~` is the home folder.
    File(String),
    /// Its text, as YAML or JSON.
    Text(Secret),
    /// None is needed: this process runs in a pod.
    InCluster(Pod),
    /// The files in `KUBECONFIG`, or else `~/.kube/config`, as far as they exist.
    Usual,
}

/// What Kubernetes tells a pod about its cluster.
#[derive(Clone, Debug)]
pub struct Pod {
    /// The API server's host and port, if this is a pod.
    pub service: Option<(String, String)>,
    /// The folder with the service account's `token` and `ca.crt`.
    pub account: PathBuf,
}

impl Pod {
    /// The pod that this process runs in.
    pub fn current() -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            service: variable("KUBERNETES_SERVICE_HOST").zip(variable("KUBERNETES_SERVICE_PORT")),
            account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        }
    }

    fn entries(&self) -> Result<(Server, User)> {
        let Some((host, port)) = &self.service else {
            return Err(Error::new(
                "Cannot use the pod's service account: KUBERNETES_SERVICE_HOST is not set",
            )
            .hint("In-cluster settings work only inside a Kubernetes pod."));
        };
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let path = |name| Some(self.account.join(name).to_string_lossy().into_owned());
        let server = Server {
            server: Some(format!("https://{host}:{port}")),
            certificate_authority: path("ca.crt"),
            ..Server::default()
        };
        Ok((server, User { token_file: path("token"), ..User::default() }))
    }
}

/// A program that gives credentials. It runs again when they expire or are rejected.
#[derive(Clone, Model)]
pub struct Exec {
    /// The version of the credential that it prints, such as `client.authentication.k8s.io/v1`.
    #[tf(required)]
    pub api_version: Maybe<String>,
    /// The program.
    #[tf(required)]
    pub command: Maybe<String>,
    /// Its arguments.
    pub args: Maybe<Vec<String>>,
    /// Variables to add to its environment.
    pub env: Maybe<BTreeMap<String, String>>,
}

/// Which cluster, and who asks. Each setting that is given and not empty overrides the kubeconfig.
#[derive(Clone, Default)]
pub struct Connection {
    /// The kubeconfig.
    pub source: Source,
    /// Its context, if not the current one.
    pub context: Option<String>,
    /// Its cluster, if not the context's.
    pub cluster: Option<String>,
    /// Its user, if not the context's.
    pub user: Option<String>,
    /// The API server's address.
    pub host: Option<String>,
    /// The name that its certificate must have, if not the host's.
    pub tls_server_name: Option<String>,
    /// The certificates to trust, as PEM.
    pub cluster_ca_certificate: Option<String>,
    /// Whether to accept any server certificate.
    pub insecure: Option<bool>,
    /// A bearer token.
    pub token: Option<Secret>,
    /// The user for basic authentication.
    pub username: Option<String>,
    /// Its password.
    pub password: Option<Secret>,
    /// A client certificate, as PEM.
    pub client_certificate: Option<String>,
    /// Its key, as PEM.
    pub client_key: Option<Secret>,
    /// A program that gives credentials.
    pub exec: Option<Exec>,
}

impl Exec {
    /// Whether any part is not known until apply.
    pub fn is_unknown(&self) -> bool {
        self.api_version.is_unknown()
            || self.command.is_unknown()
            || self.args.is_unknown()
            || self.env.is_unknown()
    }

    fn plugin(&self) -> Result<Plugin> {
        if self.is_unknown() {
            bail!("The provider's `exec` is not known until apply");
        }
        let Self { api_version, command, args, env } = self.clone();
        let variable = |(name, value)| Variable { name, value: Some(value) };
        Ok(Plugin {
            api_version: api_version.known(),
            command: command.known(),
            args: args.known(),
            env: env.known().map(|env| env.into_iter().map(variable).collect()),
            ..Plugin::default()
        })
    }
}

fn given(text: &Option<String>) -> Option<String> {
    text::given(text).map(str::to_owned)
}

impl Connection {
    /// Reads files, so it blocks.
    pub(crate) fn client(&self) -> Result<Client> {
        let (mut server, user) = match &self.source {
            Source::InCluster(pod) => {
                self.refuse_another_cluster()?;
                pod.entries()?
            }
            _ => self.choose(&self.kubeconfig()?)?,
        };
        self.override_server(&mut server);
        let own_user = self.own_user(&user)?;
        let address = address(&server, own_user.as_ref().unwrap_or(&user))?;
        let is_plain_text = address.to_lowercase().starts_with("http://");
        // The address may come from a variable, which must not turn off the check that is asked for.
        if is_plain_text && given(&self.cluster_ca_certificate).is_some() {
            bail!("`cluster_ca_certificate` is set, but the server's address starts with http://");
        }
        let user = match own_user {
            Some(own_user) => own_user,
            // As in kubectl, a kubeconfig's credentials are never sent in clear.
            None if is_plain_text => user.without_credentials(),
            None => user,
        };
        let mut builder = Client::builder(&address, SETTINGS)?
            .timeout(ATTEMPT)
            .max_reply_bytes(128 << 20)
            // Each wait holds a watch open, and the CLI's parallelism is limit enough.
            .max_in_flight(usize::MAX)
            .message(|reply| {
                Some(Status::parse(reply.status(), reply.bytes(), true).message)
                    .filter(|text| !text.is_empty())
            });
        if let Some(name) = text::given(&server.tls_server_name) {
            builder = builder.server_name(name)?;
        }
        if let Some(proxy) = text::given(&server.proxy_url) {
            builder = builder.proxy(proxy, "The kubeconfig's `proxy-url`")?;
        }
        credentials::client(builder, trust(&server)?, &server, &user)
    }

    /// A pod's service account comes with its own server and CA, and is valid for no other.
    fn refuse_another_cluster(&self) -> Result<()> {
        let settings = [
            ("host", given(&self.host).is_some()),
            ("context", given(&self.context).is_some()),
            ("cluster_ca_certificate", given(&self.cluster_ca_certificate).is_some()),
            ("tls_server_name", given(&self.tls_server_name).is_some()),
            ("insecure", self.insecure == Some(true)),
        ];
        if let Some((name, _)) = settings.into_iter().find(|(_, is_set)| *is_set) {
            let summary = format!("`kubeconfig_incluster` and `{name}` cannot be used together");
            return Err(Error::new(summary)
                .hint("The first means the pod's own cluster and CA. Remove one of them."));
        }
        Ok(())
    }

    fn kubeconfig(&self) -> Result<Merged> {
        let files = match &self.source {
            Source::None | Source::InCluster(_) => Vec::new(),
            Source::Text(raw) => {
                let parsed =
                    text::decode(raw.expose().as_bytes()).and_then(|text| Kubeconfig::parse(&text));
                vec![parsed.context("Cannot use the kubeconfig text")?]
            }
            Source::File(path) => {
                let mut kubeconfig = Kubeconfig::read(&file::expand_home(text::trim(path)))?;
                kubeconfig.origin.prefers_working_directory = true;
                vec![kubeconfig]
            }
            Source::Usual => {
                let paths = usual_paths().into_iter().filter(|path| path.exists());
                paths.map(|path| Kubeconfig::read(&path)).collect::<Result<_>>()?
            }
        };
        Ok(Merged(files))
    }

    /// Reads files, so it blocks.
    pub(crate) fn namespace(&self) -> Result<Option<String>> {
        Ok(given(&self.context_in(&self.kubeconfig()?)?.namespace))
    }

    fn context_in(&self, kubeconfig: &Merged) -> Result<Context> {
        match text::given(&self.context).or(kubeconfig.current_context()) {
            Some(name) => kubeconfig.context(name),
            None => Ok(Context::default()),
        }
    }

    fn choose(&self, kubeconfig: &Merged) -> Result<(Server, User)> {
        let context = self.context_in(kubeconfig)?;
        let server = match text::given(&self.cluster).or(text::given(&context.cluster)) {
            Some(name) => kubeconfig.server(name)?,
            None => Server::default(),
        };
        // kubectl takes a context's user that is not there for an empty one.
        let contexts_user = text::given(&context.user).filter(|name| kubeconfig.has_user(name));
        let user = match text::given(&self.user).or(contexts_user) {
            Some(name) => kubeconfig.user(name)?,
            None => User::default(),
        };
        Ok((server, user))
    }

    fn override_server(&self, server: &mut Server) {
        if let Some(pem) = given(&self.cluster_ca_certificate) {
            server.certificate_authority_data = Some(STANDARD.encode(pem));
            server.insecure_skip_tls_verify = None;
        }
        if self.insecure == Some(true) {
            server.certificate_authority = None;
            server.certificate_authority_data = None;
        }
        server.insecure_skip_tls_verify = self.insecure.or(server.insecure_skip_tls_verify);
        server.tls_server_name = given(&self.tls_server_name).or(server.tls_server_name.take());
        server.server = given(&self.host).or(given(&server.server));
    }

    /// Credentials that are given replace all of the kubeconfig's, so that they decide who asks.
    fn own_user(&self, chosen: &User) -> Result<Option<User>> {
        let certificate = given(&self.client_certificate);
        let key = Secret::given(&self.client_key).map(Secret::expose);
        if certificate.is_some() != key.is_some() {
            bail!("The provider needs `client_certificate` and `client_key` together");
        }
        let password = Secret::given(&self.password).map(Secret::without_line_end);
        let token = Secret::given(&self.token).map(Secret::expose);
        if certificate.is_none() && token.is_none() && password.is_none() && self.exec.is_none() {
            return Ok(None);
        }
        Ok(Some(User {
            token: token.map(Into::into),
            username: password.as_ref().and(given(&self.username).or(given(&chosen.username))),
            password: password.map(|password| password.expose().into()),
            client_certificate_data: certificate.map(|pem| STANDARD.encode(pem)),
            client_key_data: key.map(|pem| STANDARD.encode(pem)),
            exec: self.exec.as_ref().map(Exec::plugin).transpose()?,
            ..chosen.clone().without_credentials()
        }))
    }
}

fn usual_paths() -> Vec<PathBuf> {
    if let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        return env::split_paths(&list).map(file::expand_home).collect();
    }
    // On Windows, kubectl takes the first of several home folders that has the file.
    let drive_and_path = env::var("HOMEDRIVE").and_then(|drive| Ok(drive + &env::var("HOMEPATH")?));
    let windows_homes =
        if cfg!(windows) { vec![env::var("HOME"), drive_and_path] } else { Vec::new() };
    let homes = windows_homes.into_iter().flatten().map(PathBuf::from).chain(env::home_dir());
    homes.map(|home| home.join(".kube/config")).find(|path| path.exists()).into_iter().collect()
}

/// Only an address with nothing to protect is taken for plain HTTP when it has no scheme.
fn address(server: &Server, user: &User) -> Result<String> {
    let Some(address) = text::given(&server.server) else {
        return Err(Error::new("The provider's settings name no Kubernetes API server").hint(
            "Give it a kubeconfig with a current context, choose a context, or set `host`.",
        ));
    };
    if address.contains("://") {
        return Ok(address.to_owned());
    }
    let wants_tls = text::given(&server.certificate_authority_data).is_some()
        || text::given(&server.certificate_authority).is_some()
        || server.insecure_skip_tls_verify == Some(true)
        || user.has_credentials();
    Ok(format!("{}://{address}", if wants_tls { "https" } else { "http" }))
}

fn trust(server: &Server) -> Result<Tls> {
    let is_insecure = server.insecure_skip_tls_verify == Some(true);
    match server.authority()? {
        Some(_) if is_insecure => {
            Err(Error::new("The kubeconfig's cluster has both a CA and `insecure-skip-tls-verify`")
                .hint("Remove one of them; kubectl refuses the pair too."))
        }
        Some(authority) => Tls::default()
            .without_system_roots()
            .trust(&authority)
            .context("The cluster's CA holds no certificate")
            .hint("Give `cluster_ca_certificate` as PEM; pass base64 through base64decode()."),
        None => Ok(Tls::default().insecure(is_insecure)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_user(user: &str) -> Connection {
        let text = format!(
            "current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: '127.0.0.1:1'}}}}]
users: [{{name: u, user: {{{user}}}}}]"
        );
        Connection { source: Source::Text(text.into()), ..Connection::default() }
    }

    fn scheme(connection: &Connection) -> String {
        connection.client().unwrap().base().scheme().to_owned()
    }

    #[test]
    fn a_server_without_a_scheme_gets_no_credential_in_clear() {
        for user in [
            "token: t",
            "tokenFile: token",
            "username: u, password: p",
            "auth-provider: {name: oidc, config: {id-token: t}}",
            "exec: {command: login}",
        ] {
            assert_eq!(scheme(&with_user(user)), "https", "{user}");
        }
        assert_eq!(scheme(&Connection { token: Some("t".into()), ..with_user("") }), "https");
        assert_eq!(scheme(&with_user("")), "http");
    }

    #[test]
    fn no_error_quotes_a_secret_of_the_kubeconfig() {
        let secret = "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1DNENBUUF3QlFZ";
        for (member, cause) in [
            ("client-certificate-data: eA==, client-key:", "`client-key`"),
            ("client-certificate:", "`client-certificate`"),
            ("exec:", "not a valid kubeconfig"),
            ("as-groups:", "not a valid kubeconfig"),
            ("token: *", "not a valid kubeconfig"),
        ] {
            let user = format!("{member} {secret}").replace("* ", "*");
            let error = format!("{:?}", with_user(&user).client().err().unwrap());
            assert!(error.contains(cause) && !error.contains(secret), "{error}");
        }
    }
}
