//! The `argocd` CLI's own file of servers, users and contexts.

use std::env;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::file::LockedFile;
use interlock::{Error, Result, ResultExt, Secret, bail, text, user_path};
use serde_json::Value;

use super::Endpoint;

const MAX_BYTES: u64 = 8 << 20;

/// One context of the file. The document is kept whole, so that a rewrite loses nothing.
pub struct CliContext {
    pub path: PathBuf,
    name: String,
    document: Value,
    server: usize,
    user: usize,
}

impl CliContext {
    pub fn load(path: Option<&str>, name: Option<&str>) -> Result<Self> {
        let path = path.map(interlock::file::expand_home).map_or_else(default_path, Ok)?;
        user_path::check(&path).context("Cannot use `config_path`")?;
        Self::read(&path, name).map_err(|error| {
            let error =
                error.context(format!("Cannot use the Argo CD CLI's file {}", path.display()));
            error.hint("Run `argocd login`, or check `config_path` and `context`.")
        })
    }

    /// The same context as the file has it now.
    pub fn reload(&self) -> Result<Self> {
        Self::read(&self.path, Some(&self.name))
    }

    fn read(path: &Path, name: Option<&str>) -> Result<Self> {
        let document = parse(&text::read(path, MAX_BYTES)?)?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(path)?) & 0o077 != 0 {
            bail!("other users can read it; run `chmod 600` on it");
        }
        let Some(name) =
            name.or(document["current-context"].as_str()).filter(|name| !name.is_empty())
        else {
            bail!("it has no current-context");
        };
        let find = |list: &str, key: &str, wanted: &Value| {
            let entries = || document[list].as_array().into_iter().flatten();
            entries().position(|entry| entry[key].is_string() && entry[key] == *wanted).ok_or_else(
                || {
                    let known: Vec<&str> =
                        entries().filter_map(|entry| entry[key].as_str()).collect();
                    Error::new(format!("its {list} lack {wanted}; they are: {}", known.join(", ")))
                },
            )
        };
        let context = &document["contexts"][find("contexts", "name", &name.into())?];
        let server = find("servers", "server", &context["server"])?;
        let user = find("users", "name", &context["user"])?;
        Ok(Self { path: path.to_owned(), name: name.to_owned(), server, user, document })
    }

    pub fn describe(&self) -> String {
        format!("context {:?} of {}", self.name, self.path.display())
    }

    pub(super) fn endpoint(&self) -> Result<Endpoint> {
        let server = &self.document["servers"][self.server];
        let text = |key: &str| server[key].as_str().unwrap_or_default().to_owned();
        let pem = |key: &str| {
            let decoded = STANDARD
                .decode(text(key).trim())
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok());
            decoded.ok_or_else(|| {
                Error::new(format!("{key} of {} is not base64 of PEM", self.describe()))
            })
        };
        if server["core"] == true {
            return Err(super::core_refusal().hint(format!("It is set in {}.", self.describe())));
        }
        let mut tls = interlock_http::Tls::default();
        let roots = pem("certificate-authority-data")?;
        let certificate = pem("client-certificate-data")?;
        let unusable = format!("Cannot use the certificates of {}", self.describe());
        if !roots.is_empty() {
            tls = tls.trust(&roots).context(&unusable)?;
        }
        if !certificate.is_empty() {
            tls = tls
                .identity(&certificate, &pem("client-certificate-key-data")?.into())
                .context(&unusable)?;
        }
        Ok(Endpoint {
            address: text("server"),
            root_path: text("grpc-web-root-path"),
            plain_text: server["plain-text"] == true,
            grpc_web: server["grpc-web"] == true,
            insecure: server["insecure"] == true,
            tls,
        })
    }

    pub fn token(&self) -> Result<Secret> {
        self.secret("auth-token").ok_or_else(|| {
            Error::new(format!("There is no token in {}", self.describe()))
                .hint("Run `argocd login`.")
        })
    }

    pub fn refresh_token(&self) -> Option<Secret> {
        self.secret("refresh-token")
    }

    fn secret(&self, key: &str) -> Option<Secret> {
        self.document["users"][self.user][key]
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(Secret::new)
    }

    /// An issuer may accept each refresh token once, so the CLI needs the new one too.
    pub fn save(
        mut self,
        file: &LockedFile,
        token: &Secret,
        refresh_token: Option<&Secret>,
    ) -> Result<()> {
        let user = &mut self.document["users"][self.user];
        user["auth-token"] = token.expose().into();
        if let Some(refresh_token) = refresh_token {
            user["refresh-token"] = refresh_token.expose().into();
        }
        Ok(file.replace(yaml_serde::to_string(&self.document)?.as_bytes())?)
    }
}

/// The parser's own message can quote a value, such as a token.
fn parse(text: &str) -> Result<Value> {
    yaml_serde::from_str(text).map_err(|error| match error.location() {
        Some(place) => Error::new(format!("it is not valid YAML at line {}", place.line())),
        None => Error::new("it is not valid YAML"),
    })
}

fn default_path() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = env::home_dir();
    let folder = variable("ARGOCD_CONFIG_DIR")
        .or_else(|| Some(home.as_ref()?.join(".argocd")).filter(|folder| folder.exists()))
        .or_else(|| Some(variable("XDG_CONFIG_HOME")?.join("argocd")))
        .or_else(|| Some(home?.join(".config").join("argocd")));
    folder
        .map(|folder| folder.join("config"))
        .ok_or_else(|| Error::new("There is no home folder; set `config_path`"))
}
