//! Who asks: a kubeconfig's user, as the HTTP client's credentials.

mod exec;
mod oidc;
mod terminal;

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Cx, Error, Result, ResultExt, Secret, text};
use interlock_http::{Builder, Client, Credentials, SignIn, SignInError, Tls};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::exec::ExecPlugin;
use self::oidc::Oidc;
use crate::kubeconfig::{Origin, Server, User};

/// The kubelet rotates a pod's token long before it expires.
const TOKEN_FILE_LASTS: Duration = Duration::from_secs(60);
const ESCAPED_IN_HEADERS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Builds the client of `user`. Among several credentials it chooses as kubectl does.
pub fn client(builder: Builder, mut tls: Tls, server: &Server, user: &User) -> Result<Client> {
    let certificate = user.certificate()?;
    if let Some((certificate, key)) = &certificate {
        tls = tls.identity(certificate, key)?;
    }
    let client = impersonating(builder, user)?.tls(tls).build()?;
    let token = text::given(&user.token).map(Secret::new);
    if let Some(path) = text::given(&user.token_file) {
        let file =
            TokenFile { origin: user.origin.clone(), path: path.to_owned(), fallback: token };
        return Ok(client.with_sign_in(file));
    }
    if let Some(token) = token {
        return Ok(client.with_credentials(Credentials::bearer(&token)?));
    }
    if let Some(name) = text::given(&user.username) {
        let password = Secret::new(user.password.as_deref().unwrap_or_default());
        let login = Secret::new(STANDARD.encode(format!("{name}:{}", password.expose())));
        return Ok(client.with_credentials(Credentials::default().header(
            "Authorization",
            "Basic ",
            &login,
        )?));
    }
    if let Some(provider) = &user.auth_provider {
        return match text::given(&provider.name) {
            Some("oidc") => Ok(client.with_sign_in(Oidc::new(user))),
            name => Err(Error::new(format!(
                "The kubeconfig's auth-provider {:?} is not supported",
                name.unwrap_or_default()
            ))
            .hint(
                "kubectl has dropped it too. Use an `exec` plugin, such as \
                 gke-gcloud-auth-plugin or kubelogin.",
            )),
        };
    }
    match &user.exec {
        Some(plugin) if certificate.is_none() => {
            Ok(client.with_sign_in(ExecPlugin::new(plugin, &user.origin, server)?))
        }
        _ => Ok(client),
    }
}

fn impersonating(mut builder: Builder, user: &User) -> Result<Builder> {
    for (header, value) in [("Impersonate-User", &user.as_user), ("Impersonate-Uid", &user.as_uid)]
    {
        if let Some(value) = text::given(value) {
            builder = builder.header(header, value)?;
        }
    }
    for group in user.as_groups.iter().flatten() {
        builder = builder.header("Impersonate-Group", group)?;
    }
    for (key, values) in user.as_user_extra.iter().flatten() {
        let header = format!("Impersonate-Extra-{}", utf8_percent_encode(key, ESCAPED_IN_HEADERS));
        for value in values.iter().flatten() {
            builder = builder.header(&header, value)?;
        }
    }
    Ok(builder)
}

struct TokenFile {
    origin: Origin,
    path: String,
    /// The kubeconfig's own `token`, which serves while the file cannot be read.
    fallback: Option<Secret>,
}

impl SignIn for TokenFile {
    async fn sign_in(&self, _: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let origin = self.origin.clone();
        let path = self.path.clone();
        let read = cx.blocking(move || match origin.read(&path)?.trim() {
            "" => Err(Error::new("it is empty")),
            token => Ok(Secret::new(token)),
        });
        let token = match (read.await, &self.fallback) {
            (Err(_), Some(fallback)) => fallback.clone(),
            (read, _) => read.context("Cannot use the kubeconfig's `tokenFile`")?,
        };
        Ok(Credentials::bearer(&token)?.renewed_after(TOKEN_FILE_LASTS))
    }
}
