//! The `oidc` auth provider: an ID token from the kubeconfig, renewed with its refresh token.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use interlock::{Cx, Error, Guarded, Result, Secret, Warning, bail, text};
use interlock_http::{Client, Credentials, Failure, Settings, SignIn, SignInError, Tls};
use serde::Deserialize;

use crate::kubeconfig::{Kubeconfig, Merged, Origin, User};

/// A token is renewed this long before it expires.
const MARGIN: Duration = Duration::from_secs(10);
const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";
const SETTINGS: Settings = Settings {
    address: "the kubeconfig's `idp-issuer-url`",
    ca: "the kubeconfig's `idp-certificate-authority`",
    insecure: "SSL_CERT_FILE",
    plain_text: None,
    client_certificate: None,
};

type Config = BTreeMap<String, Option<String>>;

pub struct Oidc {
    user: String,
    origin: Origin,
    /// The provider's `config`, with the latest tokens.
    config: Guarded<Config>,
}

#[derive(Deserialize)]
struct Discovery {
    token_endpoint: String,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: Secret,
    refresh_token: Option<Secret>,
}

impl Oidc {
    pub fn new(user: &User) -> Self {
        Self {
            user: user.name.clone(),
            origin: user.origin.clone(),
            config: Guarded::new(config_of(user)),
        }
    }

    async fn refresh(&self, config: &Config, cx: &Cx) -> Result<Tokens> {
        let required = |name: &str| {
            setting(config, name).ok_or_else(|| {
                Error::new(format!("The ID token has expired, and the kubeconfig has no `{name}`"))
            })
        };
        let refresh_token = Secret::new(required(REFRESH_TOKEN)?);
        let client_id = required("client-id")?;
        let field = |name: &str| config.get(name).cloned().flatten();
        let name = "idp-certificate-authority";
        let tls = match self.origin.pem(name, &field(&format!("{name}-data")), &field(name))? {
            Some(authority) => Tls::default().without_system_roots().trust(&authority)?,
            None => Tls::default(),
        };
        let issuer = Client::builder(required("idp-issuer-url")?, SETTINGS)?.tls(tls).build()?;
        let discovery = issuer.get(&[".well-known", "openid-configuration"]).send(cx).await?;
        let endpoint = issuer.elsewhere(&discovery.json::<Discovery>()?.token_endpoint)?;

        let mut form =
            vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token.expose())];
        let secret = setting(config, "client-secret").map(Secret::new);
        // Issuers take the client's secret in a header or in the form, and do not say which.
        if let Some(secret) = &secret {
            let escaped = |text: &str| {
                url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
            };
            let request = endpoint.post(&[]).confidential().form(&form);
            let request = request.basic_auth(&escaped(client_id), &escaped(secret.expose()).into());
            match request.send(cx).await {
                Err(error)
                    if Failure::reply(&error)
                        .is_some_and(|reply| matches!(reply.status(), 400 | 401)) => {}
                reply => return reply?.json(),
            }
            form.push(("client_secret", secret.expose()));
        }
        form.push(("client_id", client_id));
        endpoint.post(&[]).confidential().form(&form).send(cx).await?.json()
    }

    /// Waits for other providers that are renewing the same token, and takes what they saved.
    async fn reload(&self, cx: &Cx) -> Result<Option<fs::File>> {
        let Some(file) = self.origin.file.clone() else { return Ok(None) };
        let user = self.user.clone();
        let reloading = cx.blocking(move || {
            let lock = fs::File::open(&file)?;
            // On Windows a lock would keep us and kubectl from reading the file.
            if cfg!(unix) {
                lock.lock()?;
            }
            Ok((lock, Merged(vec![Kubeconfig::read(&file)?]).user(&user)?))
        });
        let (lock, saved) = cx.interruptible(reloading).await??;
        let saved = config_of(&saved);
        if time_left(&saved).is_some() {
            self.config.with(|config| *config = saved);
        }
        Ok(cfg!(unix).then_some(lock))
    }

    /// An issuer may accept each refresh token once, and kubectl needs the next one too.
    async fn save(&self, old: Config, new: Config, cx: &Cx) {
        let is_rotated = setting(&old, REFRESH_TOKEN) != setting(&new, REFRESH_TOKEN);
        let saved = match self.origin.file.clone() {
            Some(file) => cx.blocking(move || rewrite(&file, &old, &new)).await,
            None => Err(Error::new("the kubeconfig is not a file")),
        };
        if let Err(error) = saved
            && is_rotated
        {
            let warning: Warning = error.context("The new OIDC refresh token could not be saved");
            cx.warn(warning.hint("If the issuer accepts each one only once, sign in again."));
        }
    }
}

impl SignIn for Oidc {
    async fn sign_in(&self, _: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let current = || self.config.with(|config| config.clone());
        if time_left(&current()).is_none() {
            let _lock = self.reload(cx).await?;
            let old = current();
            if time_left(&old).is_none() {
                let tokens = self.refresh(&old, cx).await.map_err(|error| {
                    let error = error.context("Cannot renew the kubeconfig's OIDC token");
                    SignInError::refused_if(error, &[400, 401], "Sign in to the issuer again.")
                })?;
                let mut new = old.clone();
                new.insert(ID_TOKEN.into(), Some(tokens.id_token.expose().into()));
                if let Some(token) = Secret::given(&tokens.refresh_token) {
                    new.insert(REFRESH_TOKEN.into(), Some(token.expose().into()));
                }
                self.config.with(|config| config.clone_from(&new));
                self.save(old, new, &cx.uninterrupted(MARGIN)).await;
            }
        }
        let config = current();
        let token = Secret::new(setting(&config, ID_TOKEN).unwrap_or_default());
        Ok(Credentials::bearer(&token)?.renewed_after(time_left(&config).unwrap_or(MARGIN)))
    }
}

fn config_of(user: &User) -> Config {
    user.auth_provider.as_ref().and_then(|provider| provider.config.clone()).unwrap_or_default()
}

fn setting<'a>(config: &'a Config, name: &str) -> Option<&'a str> {
    text::given(config.get(name)?)
}

/// How long the ID token still serves; `None` if it does not.
fn time_left(config: &Config) -> Option<Duration> {
    let claims = URL_SAFE_NO_PAD.decode(setting(config, ID_TOKEN)?.split('.').nth(1)?).ok()?;
    let end = serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()?;
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    Duration::try_from_secs_f64(end).ok()?.checked_sub(now + MARGIN)
}

/// Swaps the tokens in the text, so that the file keeps its comments and layout.
fn rewrite(file: &Path, old: &Config, new: &Config) -> Result<()> {
    let file = fs::canonicalize(file)?;
    let mut text = text::read(&file, u64::MAX)?;
    for name in [REFRESH_TOKEN, ID_TOKEN] {
        if let (Some(old), Some(new)) = (setting(old, name), setting(new, name)) {
            text = swap(&text, name, old, new)?;
        }
    }
    Kubeconfig::parse(&text)?;
    let mut replacement = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    replacement.as_file().set_permissions(fs::metadata(&file)?.permissions())?;
    replacement.write_all(text.as_bytes())?;
    replacement.as_file().sync_all()?;
    replacement.persist(&file)?;
    Ok(())
}

/// Replaces each `old` that is the whole value of the key `name`.
fn swap(text: &str, name: &str, old: &str, new: &str) -> Result<String> {
    let is_token_character = |c: char| c.is_ascii_alphanumeric() || "-._~+/=".contains(c);
    if !new.chars().all(is_token_character) {
        bail!("the `{name}` has characters that would need quoting");
    }
    let mut swapped = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(old) {
        let end = start + old.len();
        let key =
            text[..start].trim_end_matches(|c: char| c.is_whitespace() || "\"':>|-".contains(c));
        if key.ends_with(name) && !text[end..].starts_with(is_token_character) {
            swapped.extend([&text[copied..start], new]);
            copied = end;
        }
    }
    if copied == 0 {
        bail!("the `{name}` was not found in the file");
    }
    Ok(swapped + &text[copied..])
}
