//! The two ways to sign in. Both renew by signing in again: Pinniped's refresh tokens work once,
//! and TMC, which is given ours, may spend it.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use interlock::text::random_hex;
use interlock::{Cx, Effect, Error, Result, ResultExt, Secret};
use interlock_http::{Client, Credentials, Reply, SignIn, SignInError, Url};
use serde::Deserialize;

const CLIENT_ID: &str = "pinniped-cli";
/// Nothing listens here: the code is read from the redirect.
const CALLBACK: &str = "http://127.0.0.1/callback";
const RETRY_LIMIT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Tokens {
    access_token: Secret,
    id_token: Option<Secret>,
    refresh_token: Option<Secret>,
}

fn lifetime(reply: &Reply) -> Option<Duration> {
    reply.delay_in("expires_in").filter(|time| !time.is_zero())
}

/// The hosted service.
pub struct ApiToken {
    pub origin: String,
    pub token: Secret,
}

impl SignIn for ApiToken {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let console = client.elsewhere(&self.origin)?;
        let request =
            console.post(&["csp", "gateway", "am", "api", "auth", "api-tokens", "authorize"]);
        let sent =
            request.form(&[("refresh_token", self.token.expose())]).idempotent().send(cx).await;
        let hint = "Check `vmw_cloud_api_token` and `vmw_cloud_endpoint`.";
        let reply = sent
            .context("Cannot sign in with the API token")
            .map_err(|e| SignInError::refused_if(e, &[400, 401, 403], hint))?;
        let tokens: Tokens = reply.json().hint(hint)?;
        Ok(Credentials::bearer(&tokens.access_token)?.lasting(lifetime(&reply)))
    }
}

/// A self-managed installation: an OAuth code flow with PKCE, and the password in headers.
pub struct Pinniped {
    pub origin: String,
    pub username: String,
    pub password: Secret,
}

impl Pinniped {
    async fn authorize(
        &self,
        issuer: &Client,
        verifier: &Secret,
        cx: &Cx,
    ) -> Result<Secret, SignInError> {
        let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.expose().as_bytes()));
        let state = random_hex(16)?;
        let query = [
            ("client_id", CLIENT_ID),
            ("response_type", "code"),
            ("redirect_uri", CALLBACK),
            ("scope", "openid offline_access username groups"),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        let request =
            query.iter().fold(issuer.get(&["oauth2", "authorize"]), |request, (name, value)| {
                request.query(name, value)
            });
        let request = request
            .header("Pinniped-Username", &self.username)
            .header("Pinniped-Password", self.password.expose());
        let reply = request.take_redirect().send(cx).await?;

        let location = reply.header("location").and_then(|location| Url::parse(location).ok());
        let is_callback = |url: &Url| url.as_str().split('?').next() == Some(CALLBACK);
        let Some(location) = location.filter(is_callback) else {
            let error = Error::new("The issuer did not redirect to the callback").hint(
                "Check `oidc_issuer`, and that its identity provider allows passwords from the \
                 command line.",
            );
            return Err(error.into());
        };
        let parameter = |name: &str| {
            location.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
        };
        match (parameter("code"), parameter("error")) {
            _ if parameter("state") != Some(state) => {
                Err(Error::new("The issuer's redirect has the wrong `state`").into())
            }
            (Some(code), None) => Ok(code.into()),
            (_, refusal) => {
                let reason =
                    [refusal.clone(), parameter("error_description")].into_iter().flatten();
                let error = Error::new(format!(
                    "The issuer refused: {}",
                    reason.collect::<Vec<_>>().join(": ")
                ));
                Err(match refusal.as_deref() {
                    Some("server_error" | "temporarily_unavailable") => SignInError::Failed(error),
                    _ => SignInError::Refused(
                        error.hint("Check `username` and `password` in `self_managed`."),
                    ),
                })
            }
        }
    }

    async fn tokens(&self, client: &Client, cx: &Cx) -> Result<Reply, SignInError> {
        let issuer = client.elsewhere(&format!("{}/provider/pinniped", self.origin))?;
        let mut retrier = cx.retrier(RETRY_LIMIT);
        loop {
            let verifier = Secret::new(random_hex(32)?);
            let code = self.authorize(&issuer, &verifier, cx).await?;
            let form = [
                ("grant_type", "authorization_code"),
                ("client_id", CLIENT_ID),
                ("code", code.expose()),
                ("code_verifier", verifier.expose()),
                ("redirect_uri", CALLBACK),
            ];
            match issuer.post(&["oauth2", "token"]).form(&form).send(cx).await {
                // Offering a code twice revokes what it gave, so start again from the password.
                Err(error) if error.effect() == Effect::InDoubt => retrier.after(error).await?,
                reply => return Ok(reply?),
            }
        }
    }
}

impl SignIn for Pinniped {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let summary = format!("Cannot sign in to TMC as {:?}", self.username);
        let reply = self.tokens(client, cx).await.map_err(|failure| match failure {
            SignInError::Refused(error) => SignInError::Refused(error.context(&summary)),
            SignInError::Failed(error) => SignInError::Failed(error.context(&summary)),
        })?;
        let Tokens { access_token, id_token, refresh_token } = reply.json()?;
        let id_token =
            id_token.ok_or_else(|| Error::new("The issuer gave no ID token").context(&summary))?;
        let mut credentials =
            Credentials::bearer(&access_token)?.header("grpc-metadata-x-user-id", "", &id_token)?;
        if let Some(refresh_token) = refresh_token {
            credentials =
                credentials.header("grpc-metadata-x-refresh-token", "", &refresh_token)?;
        }
        Ok(credentials.lasting(lifetime(&reply)))
    }
}
