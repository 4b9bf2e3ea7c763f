//! The two ways to get a session: a password, and the refresh token of a single sign-on.

use std::sync::Arc;
use std::time::Duration;

use interlock::file::LockedFile;
use interlock::{Cx, Error, Guarded, Result, ResultExt, Secret, Warning};
use interlock_http::{Client, Credentials, SignIn, SignInError};
use serde::Deserialize;
use serde_json::{Value, json};

use super::cli_config::CliContext;
use crate::api::Issued;
use interlock_http::jwt::Claims;

const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// The header that a token travels in.
#[derive(Clone, Copy)]
pub enum Carrier {
    Bearer,
    /// For when the user's own `Authorization` is meant for a proxy.
    Metadata,
}

impl Carrier {
    pub fn carry(self, token: &Secret) -> Result<Credentials> {
        match self {
            Self::Bearer => Credentials::bearer(token),
            Self::Metadata => Credentials::default().header("Grpc-Metadata-Token", "", token),
        }
    }
}

pub struct Password {
    pub username: String,
    pub password: Secret,
    pub carrier: Carrier,
}

impl SignIn for Password {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let login = json!({ "username": self.username, "password": self.password.expose() });
        let sent = client.post(&["api", "v1", "session"]).json(&login).idempotent().send(cx).await;
        let reply = sent.map_err(|error| {
            let error = error.context(format!("Cannot sign in to Argo CD as {:?}", self.username));
            SignInError::refused_if(
                error,
                &[401],
                "Check `username` and `password`. Five failures lock an account for five \
                 minutes. The server says the same when too many sign in at once.",
            )
        })?;
        let Issued { token } = reply.json()?;
        Ok(self.carrier.carry(&token)?.lasting(Claims::of(&token)?.lifetime()))
    }
}

pub struct SingleSignOn {
    context: Arc<CliContext>,
    carrier: Carrier,
    /// The token last handed out. Being asked again means that it is spent.
    spent: Guarded<Option<Secret>>,
}

#[derive(Deserialize)]
struct Redeemed {
    id_token: Secret,
    refresh_token: Option<Secret>,
}

impl SingleSignOn {
    pub fn new(context: CliContext, carrier: Carrier) -> Self {
        Self { context: Arc::new(context), carrier, spent: Guarded::default() }
    }

    async fn reload(&self, cx: &Cx) -> Result<CliContext> {
        let context = Arc::clone(&self.context);
        cx.blocking(move || context.reload()).await
    }

    fn usable_token(&self, context: &CliContext) -> Option<Secret> {
        let is_live = |token: &Secret| {
            Claims::of(token).is_ok_and(|claims| claims.time_left() != Some(Duration::ZERO))
        };
        context.token().ok().filter(|token| {
            is_live(token) && self.spent.with(|spent| spent.as_ref() != Some(token))
        })
    }

    /// Under the file's lock, since other provider processes share its refresh token.
    async fn renew(&self, client: &Client, cx: &Cx) -> Result<Secret> {
        let file = LockedFile::lock(cx, &self.context.path, LOCK_TIMEOUT).await?;
        let context = self.reload(cx).await?;
        if let Some(token) = self.usable_token(&context) {
            return Ok(token);
        }
        let refresh_token =
            context.refresh_token().ok_or_else(|| Error::new("The file has no refresh token"))?;
        let redeemed = redeem(client, &refresh_token, cx).await?;
        let next_refresh_token = redeemed.refresh_token.filter(|token| !token.expose().is_empty());
        let token = redeemed.id_token.clone();
        let saved = cx.blocking(move || context.save(&file, &token, next_refresh_token.as_ref()));
        if let Err(error) = saved.await {
            let path = self.context.path.display();
            let warning: Warning =
                error.context(format!("Cannot save the renewed token in {path}"));
            cx.warn(warning.hint("The next run may need `argocd login`."));
        }
        Ok(redeemed.id_token)
    }
}

impl SignIn for SingleSignOn {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let token = match self.usable_token(&self.reload(cx).await?) {
            Some(token) => token,
            None => self.renew(client, cx).await.map_err(|error| {
                let error =
                    error.context(format!("Cannot renew the token of {}", self.context.describe()));
                SignInError::refused_if(error, &[400, 401], "Run `argocd login --sso` again.")
            })?,
        };
        self.spent.with(|spent| *spent = Some(token.clone()));
        Ok(self.carrier.carry(&token)?.lasting(Claims::of(&token)?.time_left()))
    }
}

async fn redeem(client: &Client, refresh_token: &Secret, cx: &Cx) -> Result<Redeemed> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let settings: Value =
        client.get(&["api", "v1", "settings"]).confidential().send(cx).await?.json()?;
    let oidc = &settings["oidcConfig"];
    let (issuer, client_id) = match (text(&oidc["issuer"]), text(&settings["url"])) {
        (Some(issuer), _) => {
            (issuer, text(&oidc["cliClientID"]).or(text(&oidc["clientID"])).unwrap_or_default())
        }
        (None, Some(url)) => {
            (format!("{}/api/dex", url.trim_end_matches('/')), "argo-cd-cli".to_owned())
        }
        (None, None) => return Err(Error::new("The server has no single sign-on")),
    };
    let issuer = client.elsewhere(&issuer).context("The server names an unusable issuer")?;
    let discovery: Value =
        issuer.get(&[".well-known", "openid-configuration"]).send(cx).await?.json()?;
    let endpoint = text(&discovery["token_endpoint"])
        .ok_or_else(|| Error::new("The issuer has no token endpoint"))?;
    let form = [
        ("grant_type", "refresh_token"),
        ("refresh_token", refresh_token.expose()),
        ("client_id", &client_id),
    ];
    client.elsewhere(&endpoint)?.post(&[]).form(&form).confidential().send(cx).await?.json()
}
