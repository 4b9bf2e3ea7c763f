//! From a provider's settings to a client configuration.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{
    Error, Maybe, Model, Result, ResultExt, Secret, bail, is_loopback, text, user_path,
};
use kube_client::Config;
use kube_client::config::{
    AuthInfo, Cluster, Context, ExecConfig, ExecInteractiveMode, Kubeconfig, KubeconfigError,
    NamedAuthInfo, NamedCluster, NamedContext,
};
use secrecy::ExposeSecret;

const MAX_KUBECONFIG_BYTES: u64 = 32 << 20;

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
    InCluster,
    /// The files in `KUBECONFIG`, or else `~/.kube/config`, as far as they exist.
    Usual,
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

    fn config(&self) -> Result<ExecConfig> {
        if self.is_unknown() {
            bail!("The provider's `exec` is not known until apply");
        }
        let Self { api_version, command, args, env } = self.clone();
        let variable =
            |(name, value)| HashMap::from([("name".into(), name), ("value".into(), value)]);
        Ok(ExecConfig {
            api_version: api_version.known(),
            command: command.known(),
            args: args.known(),
            env: env.known().map(|env| env.into_iter().map(variable).collect()),
            ..ExecConfig::default()
        })
    }
}

fn given(text: &Option<String>) -> Option<String> {
    text::given(text).map(str::to_owned)
}

impl Connection {
    /// Reads files, so it blocks.
    pub(crate) fn config(&self) -> Result<Config> {
        let mut config = match &self.source {
            Source::InCluster => {
                self.refuse_another_cluster()?;
                let mut config = Config::incluster()
                    .context("Cannot use the pod's service account")
                    .hint("In-cluster settings work only inside a Kubernetes pod.")?;
                self.override_user(&mut config.auth_info)?;
                config
            }
            _ => {
                let (mut cluster, mut user) = self.choose(self.kubeconfig()?)?;
                self.override_user(&mut user)?;
                self.override_cluster(&mut cluster, &user);
                check_paths(&cluster, &user)?;
                assemble(cluster, user)?
            }
        };
        // The address may come from a variable, which must not turn off the check that is asked for.
        if given(&self.cluster_ca_certificate).is_some()
            && config.cluster_url.scheme_str() == Some("http")
        {
            bail!("`cluster_ca_certificate` is set, but the server's address starts with http://");
        }
        let user = &mut config.auth_info;
        for secret in [&user.token, &user.password, &user.client_key_data].into_iter().flatten() {
            Secret::new(secret.expose_secret());
        }
        if let Some(exec) = &mut user.exec {
            // A plugin has no terminal to lend.
            exec.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        // Requests are retried by rules that know which of them are safe to repeat.
        config.default_retry = false;
        Ok(config)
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

    fn kubeconfig(&self) -> Result<Option<Kubeconfig>> {
        let paths: Vec<PathBuf> = match &self.source {
            Source::None | Source::InCluster => return Ok(None),
            Source::Text(raw) => {
                let parsed = text::decode(raw.expose().as_bytes()).and_then(|text| parse(&text));
                return parsed.map(Some).context("Cannot use the kubeconfig text");
            }
            Source::File(path) => vec![in_home(path)],
            Source::Usual => match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
                Some(list) => env::split_paths(&list).filter(|path| path.exists()).collect(),
                None => {
                    Some(in_home("~/.kube/config")).into_iter().filter(|p| p.exists()).collect()
                }
            },
        };
        let mut all: Option<Kubeconfig> = None;
        for path in paths {
            user_path::check(&path).context("Cannot use the kubeconfig's path")?;
            let what = format!("Cannot use the kubeconfig {}", path.display());
            let read = text::read(&path, MAX_KUBECONFIG_BYTES).and_then(|text| parse(&text));
            let mut next = read.context(&what)?;
            locate_files(&mut next, &path, matches!(self.source, Source::File(_)));
            all = Some(all.unwrap_or_default().merge(next).context(what)?);
        }
        Ok(all)
    }

    fn choose(&self, kubeconfig: Option<Kubeconfig>) -> Result<(Cluster, AuthInfo)> {
        let Kubeconfig { clusters, auth_infos, contexts, current_context, .. } =
            kubeconfig.unwrap_or_default();
        let contexts = contexts.into_iter().map(|named| (named.name, named.context));
        let context: Context =
            pick("context", given(&self.context).or(given(&current_context)), contexts)?;
        let clusters = clusters.into_iter().map(|named| (named.name, named.cluster));
        let users = auth_infos.into_iter().map(|named| (named.name, named.auth_info));
        Ok((
            pick("cluster", given(&self.cluster).or(given(&Some(context.cluster))), clusters)?,
            pick("user", given(&self.user).or(given(&context.user)), users)?,
        ))
    }

    fn override_cluster(&self, cluster: &mut Cluster, user: &AuthInfo) {
        if let Some(pem) = given(&self.cluster_ca_certificate) {
            cluster.certificate_authority_data = Some(STANDARD.encode(pem));
            cluster.insecure_skip_tls_verify = None;
        }
        cluster.insecure_skip_tls_verify = self.insecure.or(cluster.insecure_skip_tls_verify);
        cluster.tls_server_name = given(&self.tls_server_name).or(cluster.tls_server_name.take());
        cluster.server = given(&self.host).or(given(&cluster.server));
        // Only an address with nothing to protect is taken for plain HTTP, as kubectl takes it.
        let is_bare = cluster.certificate_authority_data.is_none()
            && cluster.certificate_authority.is_none()
            && cluster.insecure_skip_tls_verify != Some(true)
            && is_anonymous(user);
        if let Some(server) = cluster.server.as_mut().filter(|server| !server.contains("://")) {
            server.insert_str(0, if is_bare { "http://" } else { "https://" });
        }
    }

    /// Credentials that are given replace all of the kubeconfig's, so that they decide who asks.
    fn override_user(&self, user: &mut AuthInfo) -> Result<()> {
        let (certificate, key) =
            (given(&self.client_certificate), Secret::given(&self.client_key).map(Secret::expose));
        if certificate.is_some() != key.is_some() {
            bail!("The provider needs `client_certificate` and `client_key` together");
        }
        let (username, password) =
            (given(&self.username), Secret::given(&self.password).map(Secret::expose));
        let token = Secret::given(&self.token).map(|token| token.expose().trim());
        if certificate.is_some() || token.is_some() || password.is_some() || self.exec.is_some() {
            *user = AuthInfo {
                token: token.map(Into::into),
                username: username.or(user.username.take()),
                password: password.map(Into::into),
                client_certificate_data: certificate.map(|pem| STANDARD.encode(pem)),
                client_key_data: key.map(|pem| STANDARD.encode(pem).into()),
                exec: self.exec.as_ref().map(Exec::config).transpose()?,
                impersonate: user.impersonate.take(),
                impersonate_uid: user.impersonate_uid.take(),
                impersonate_groups: user.impersonate_groups.take(),
                impersonate_user_extra: user.impersonate_user_extra.take(),
                ..AuthInfo::default()
            };
        }
        Ok(())
    }
}

/// Whether the entry is empty. Asking its serialised form covers every kind of credential.
fn is_anonymous(user: &AuthInfo) -> bool {
    serde_json::to_value(user).is_ok_and(|entry| entry == serde_json::json!({}))
}

/// The client's errors quote the paths that it cannot read. It reads none that has inline data.
fn check_paths(cluster: &Cluster, user: &AuthInfo) -> Result<()> {
    let has_token = user.token.as_ref().is_some_and(|token| !token.expose_secret().is_empty());
    let paths = [
        (
            "certificate-authority",
            &cluster.certificate_authority,
            cluster.certificate_authority_data.is_some(),
        ),
        ("client-certificate", &user.client_certificate, user.client_certificate_data.is_some()),
        ("client-key", &user.client_key, user.client_key_data.is_some()),
        ("tokenFile", &user.token_file, has_token),
    ];
    for (name, path, has_data) in paths {
        if let Some(path) = path.as_ref().filter(|_| !has_data) {
            user_path::check(Path::new(path))
                .context(format!("Cannot use the kubeconfig's `{name}`"))?;
        }
    }
    Ok(())
}

fn pick<T: Default>(
    what: &str,
    name: Option<String>,
    entries: impl Iterator<Item = (String, Option<T>)>,
) -> Result<T> {
    let Some(name) = name else { return Ok(T::default()) };
    let mut others = Vec::new();
    for (other, entry) in entries {
        if other == name {
            return Ok(entry.unwrap_or_default());
        }
        others.push(other);
    }
    let listed = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
    Err(Error::new(format!("The kubeconfig has no {what} {name:?}"))
        .hint(format!("It has: {listed}.")))
}

fn assemble(cluster: Cluster, mut user: AuthInfo) -> Result<Config> {
    if cluster.server.is_none() {
        return Err(Error::new("The provider's settings name no Kubernetes API server").hint(
            "Give it a kubeconfig with a current context, choose a context, or set `host`.",
        ));
    }
    user.token.take_if(|token| token.expose_secret().is_empty());
    let names_proxy = given(&cluster.proxy_url).is_some();
    let name = || "chosen".to_owned();
    let context = Context { cluster: name(), user: Some(name()), ..Context::default() };
    let config = Config::try_from(Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo {
            name: name(),
            auth_info: Some(user),
            ..Default::default()
        }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..Default::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    });
    let mut config = config.context("Cannot use the Kubernetes connection settings")?;
    // As in kubectl, the environment's proxy is not for this machine's own addresses.
    if !names_proxy && config.cluster_url.host().is_some_and(is_loopback) {
        config.proxy_url = None;
    }
    if config.root_cert.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::new("The cluster's CA holds no certificate")
            .hint("Give `cluster_ca_certificate` as PEM; pass base64 through base64decode()."));
    }
    Ok(config)
}

/// The parser's own message quotes the text, which holds secrets.
fn parse(text: &str) -> Result<Kubeconfig> {
    Kubeconfig::from_yaml(text).map_err(|error| {
        let line = match &error {
            KubeconfigError::Parse(error) => error.location().map(|place| place.line()),
            _ => None,
        };
        let place = line.map(|line| format!(" at line {line}")).unwrap_or_default();
        Error::new(format!("it is not a valid kubeconfig{place}"))
            .hint("Check it with `kubectl config view --kubeconfig FILE`.")
    })
}

fn in_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Relative paths start at the kubeconfig's folder. kbst/kustomization starts them at the working
/// directory, so with `working_directory_first` a file that is there wins.
fn locate_files(kubeconfig: &mut Kubeconfig, file: &Path, working_directory_first: bool) {
    let folder = file.parent().unwrap_or(Path::new(""));
    let locate = |path: &mut Option<String>| {
        path.take_if(|path| path.is_empty());
        if let Some(path) =
            path.as_mut().filter(|p| !(working_directory_first && Path::new(p).exists()))
        {
            *path = folder.join(&*path).to_string_lossy().into_owned();
        }
    };
    for cluster in kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        locate(&mut cluster.certificate_authority);
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        [&mut user.client_certificate, &mut user.client_key, &mut user.token_file]
            .into_iter()
            .for_each(locate);
        let has_folder = |command: &String| command.contains(std::path::is_separator);
        if let Some(exec) =
            user.exec.as_mut().filter(|e| e.command.as_ref().is_some_and(has_folder))
        {
            locate(&mut exec.command);
        }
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
        connection.config().unwrap().cluster_url.scheme_str().unwrap().to_owned()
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
            ("client-key:", "`client-key`"),
            ("client-certificate:", "`client-certificate`"),
            ("tokenFile:", "`tokenFile`"),
            ("exec:", "not a valid kubeconfig"),
            ("as-groups:", "not a valid kubeconfig"),
            ("token: *", "not a valid kubeconfig"),
        ] {
            let user = format!("{member} {secret}").replace("* ", "*");
            let error = format!("{:?}", with_user(&user).config().unwrap_err());
            assert!(error.contains(cause) && !error.contains(secret), "{error}");
        }
    }
}
