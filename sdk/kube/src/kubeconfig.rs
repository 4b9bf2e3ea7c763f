//! Kubeconfig files, read as kubectl reads them.
//!
//! Tools write null or `""` for what they leave out, and a file may hold entries for other
//! clusters that are of no use. So every field is optional, and only the chosen entries are checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Error, Result, ResultExt, Secret, bail, text, user_path};
use serde::Deserialize;
use serde_saphyr::DuplicateKeyPolicy;

const MAX_BYTES: u64 = 32 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Kubeconfig {
    current_context: Option<String>,
    clusters: Option<Vec<Entry>>,
    contexts: Option<Vec<Entry>>,
    users: Option<Vec<Entry>>,
    #[serde(skip)]
    pub origin: Origin,
}

/// The file that an entry came from, which its relative paths start at.
#[derive(Clone, Default)]
pub struct Origin {
    pub file: Option<PathBuf>,
    /// kbst/kustomization starts paths at the working directory, so a file that is there wins.
    pub prefers_working_directory: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: Option<String>,
    cluster: Option<Server>,
    context: Option<Context>,
    user: Option<User>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Context {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

/// A kubeconfig's `cluster`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Server {
    pub server: Option<String>,
    pub tls_server_name: Option<String>,
    pub insecure_skip_tls_verify: Option<bool>,
    pub certificate_authority: Option<String>,
    pub certificate_authority_data: Option<String>,
    pub proxy_url: Option<String>,
    pub extensions: Option<Vec<serde_json::Value>>,
    #[serde(skip)]
    pub origin: Origin,
}

/// Its secrets are masked once it is chosen; other users' never leave this module.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct User {
    pub client_certificate: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key: Option<String>,
    pub client_key_data: Option<String>,
    pub token: Option<String>,
    #[serde(rename = "tokenFile")]
    pub token_file: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub auth_provider: Option<AuthProvider>,
    pub exec: Option<Plugin>,
    #[serde(rename = "as")]
    pub as_user: Option<String>,
    pub as_uid: Option<String>,
    pub as_groups: Option<Vec<String>>,
    pub as_user_extra: Option<BTreeMap<String, Option<Vec<String>>>>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct AuthProvider {
    pub name: Option<String>,
    pub config: Option<BTreeMap<String, Option<String>>>,
}

/// A kubeconfig's `exec`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plugin {
    pub api_version: Option<String>,
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Option<Vec<Variable>>,
    pub install_hint: Option<String>,
    pub interactive_mode: Option<String>,
    pub provide_cluster_info: Option<bool>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub name: String,
    pub value: Option<String>,
}

/// The files of a list. The first that has an entry or a current context decides it.
pub struct Merged(pub Vec<Kubeconfig>);

impl Kubeconfig {
    pub fn read(file: &Path) -> Result<Self> {
        user_path::check(file).context("Cannot use the kubeconfig's path")?;
        let read = text::read(file, MAX_BYTES).and_then(|text| Self::parse(&text));
        let mut kubeconfig =
            read.context(format!("Cannot use the kubeconfig {}", file.display()))?;
        kubeconfig.origin.file = Some(file.to_owned());
        Ok(kubeconfig)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let options = serde_saphyr::options! {
            duplicate_keys: DuplicateKeyPolicy::LastWins,
            with_snippet: false,
        };
        // The parser's own message quotes the text, which holds secrets.
        let documents =
            serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
                let place = error.location().map(|place| format!(" at line {}", place.line()));
                Error::new(format!("it is not a valid kubeconfig{}", place.unwrap_or_default()))
                    .hint("Check it with `kubectl config view --kubeconfig FILE`.")
            })?;
        Ok(documents.into_iter().next().unwrap_or_default())
    }
}

impl Merged {
    pub fn current_context(&self) -> Option<&str> {
        self.0.iter().find_map(|file| text::given(&file.current_context))
    }

    pub fn context(&self, name: &str) -> Result<Context> {
        let (entry, _) = self.find("context", name, |file| &file.contexts)?;
        Ok(entry.context.clone().unwrap_or_default())
    }

    pub fn server(&self, name: &str) -> Result<Server> {
        let (entry, origin) = self.find("cluster", name, |file| &file.clusters)?;
        Ok(Server { origin, ..entry.cluster.clone().unwrap_or_default() })
    }

    pub fn user(&self, name: &str) -> Result<User> {
        let (entry, origin) = self.find("user", name, |file| &file.users)?;
        Ok(User { origin, name: name.to_owned(), ..entry.user.clone().unwrap_or_default() })
    }

    pub fn has_user(&self, name: &str) -> bool {
        let mut users = self.0.iter().flat_map(|file| file.users.iter().flatten());
        users.any(|entry| text::given(&entry.name) == Some(name))
    }

    fn find(
        &self,
        what: &str,
        name: &str,
        list: impl Fn(&Kubeconfig) -> &Option<Vec<Entry>>,
    ) -> Result<(&Entry, Origin)> {
        for file in &self.0 {
            let mut named =
                list(file).iter().flatten().filter(|entry| text::given(&entry.name) == Some(name));
            match (named.next(), named.next()) {
                (Some(entry), None) => return Ok((entry, file.origin.clone())),
                (Some(_), Some(_)) => {
                    bail!("The kubeconfig has the {what} {name:?} twice; remove one")
                }
                _ => {}
            }
        }
        let entries = self.0.iter().flat_map(|file| list(file).iter().flatten());
        let names: Vec<_> = entries.filter_map(|entry| text::given(&entry.name)).collect();
        let listed = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Err(Error::new(format!("The kubeconfig has no {what} {name:?}"))
            .hint(format!("It has: {listed}.")))
    }
}

impl Origin {
    pub fn locate(&self, path: &str) -> PathBuf {
        let path = interlock::file::expand_home(path);
        match self.file.as_deref().and_then(Path::parent) {
            Some(_) if self.prefers_working_directory && path.exists() => path,
            Some(folder) => folder.join(path),
            None => path,
        }
    }

    /// The PEM of the field `name`, which is either inline as base64 or in a file.
    pub fn pem(
        &self,
        name: &str,
        data: &Option<String>,
        path: &Option<String>,
    ) -> Result<Option<String>> {
        if let Some(data) = text::given(data) {
            let unwrapped: String = data.split_whitespace().collect();
            let Ok(bytes) = STANDARD.decode(unwrapped) else {
                bail!("The kubeconfig's `{name}-data` is not base64");
            };
            return text::decode(&bytes)
                .map(Some)
                .context(format!("Cannot use the kubeconfig's `{name}-data`"));
        }
        let Some(path) = text::given(path) else { return Ok(None) };
        self.read(path).map(Some).context(format!("Cannot use the kubeconfig's `{name}`"))
    }

    pub fn read(&self, path: &str) -> Result<String> {
        let path = self.locate(path);
        user_path::check(&path)?;
        text::read(&path, MAX_BYTES)
    }
}

impl Server {
    pub fn authority(&self) -> Result<Option<String>> {
        self.origin.pem(
            "certificate-authority",
            &self.certificate_authority_data,
            &self.certificate_authority,
        )
    }
}

impl User {
    /// The client certificate and its key.
    pub fn certificate(&self) -> Result<Option<(String, Secret)>> {
        let origin = &self.origin;
        let certificate = origin.pem(
            "client-certificate",
            &self.client_certificate_data,
            &self.client_certificate,
        )?;
        match (certificate, origin.pem("client-key", &self.client_key_data, &self.client_key)?) {
            (Some(certificate), Some(key)) => Ok(Some((certificate, Secret::new(key)))),
            (Some(_), None) => {
                bail!("The kubeconfig's user has a `client-certificate` and no `client-key`")
            }
            (None, _) => Ok(None),
        }
    }

    pub fn has_credentials(&self) -> bool {
        let texts = [
            &self.client_certificate,
            &self.client_certificate_data,
            &self.token,
            &self.token_file,
            &self.username,
            &self.password,
        ];
        texts.into_iter().any(|field| text::given(field).is_some())
            || self.exec.is_some()
            || self.auth_provider.is_some()
    }

    /// This user's impersonation, with no credentials.
    pub fn without_credentials(self) -> Self {
        let Self { as_user, as_uid, as_groups, as_user_extra, .. } = self;
        Self { as_user, as_uid, as_groups, as_user_extra, ..Self::default() }
    }
}
