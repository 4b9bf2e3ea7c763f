//! The three ways to sign in.

use std::time::Duration;

use interlock::{Cx, Error, Guarded, Result, Secret};
use interlock_http::jwt::Claims;
use interlock_http::{Client, Credentials, Failure, Reply, SignIn, SignInError};
use serde_json::json;

const CURE: &str =
    "Check `client_id` and `client_secret`, and in the cloud `customer_id` and `environment`.";

pub enum Flow {
    OnPremises,
    /// With the customer id.
    Cloud(String),
    Government(String),
}

pub struct Login {
    flow: Flow,
    token_origin: String,
    client: Option<(String, Secret)>,
    /// The user's own token. It serves once, in place of the first sign-in.
    ready_made: Guarded<Option<Secret>>,
}

fn time_left(token: &Secret) -> Option<Duration> {
    Claims::of(token).ok()?.time_left().filter(|left| !left.is_zero())
}

fn no_credentials() -> Error {
    Error::new("The provider has no usable credentials")
        .hint("Set `client_id` and `client_secret` (or CITRIX_CLIENT_ID and CITRIX_CLIENT_SECRET).")
        .hint("A variable for one kind of credential is ignored when the block gives the other.")
}

fn credentials(token: &Secret, lifetime: Option<Duration>) -> Result<Credentials> {
    Ok(Credentials::default().header("Authorization", "CWSAuth bearer=", token)?.lasting(lifetime))
}

impl Login {
    pub fn new(
        flow: Flow,
        token_origin: String,
        client: Option<(String, Secret)>,
        token: Option<Secret>,
    ) -> Result<Self> {
        let token = token.map(|token| token.trimmed()).filter(|token| time_left(token).is_some());
        if client.is_none() && token.is_none() {
            return Err(no_credentials());
        }
        Ok(Self { flow, token_origin, client, ready_made: Guarded::new(token) })
    }

    async fn ask(&self, http: &Client, id: &str, secret: &Secret, cx: &Cx) -> Result<Reply> {
        let send = async |request: interlock_http::Request<'_>| {
            request.confidential().idempotent().send(cx).await
        };
        match &self.flow {
            Flow::Cloud(customer) => {
                let form = [
                    ("grant_type", "client_credentials"),
                    ("client_id", id),
                    ("client_secret", secret.expose()),
                ];
                send(http.post(&["cctrustoauth2", customer, "tokens", "clients"]).form(&form)).await
            }
            Flow::Government(customer) => {
                let body = json!({ "ClientId": id, "ClientSecret": secret.expose() });
                send(http.post(&[customer, "tokens", "clients"]).json(&body)).await
            }
            Flow::OnPremises => {
                let current = http.post(&["citrix", "orchestration", "api", "tokens"]);
                let older = http.post(&["citrix", "orchestration", "api", "techpreview", "tokens"]);
                match Failure::absent_if(send(current.basic_auth(id, secret)).await, |reply| {
                    reply.status() == 404
                })? {
                    Some(reply) => Ok(reply),
                    None => send(older.basic_auth(id, secret)).await,
                }
            }
        }
    }
}

impl SignIn for Login {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        if let Some(token) = self.ready_made.with(Option::take) {
            return Ok(credentials(&token, time_left(&token))?);
        }
        let Some((id, secret)) = &self.client else {
            return Err(SignInError::Refused(
                no_credentials().hint("CITRIX_ACCESS_TOKEN has expired or was rejected."),
            ));
        };
        let summary = format!("Cannot sign in to Citrix as {id}");
        let reply = self.ask(&client.elsewhere(&self.token_origin)?, id, secret, cx).await;
        let reply = reply.map_err(|error| {
            SignInError::refused_if(error.context(&summary), &[400, 401, 403], CURE)
        })?;

        let text = |names: [&str; 2]| {
            names.iter().find_map(|name| Some(reply.member(name).as_str()?.to_owned()))
        };
        match (
            text(["access_token", "token"]).filter(|token| !token.is_empty()),
            text(["error_description", "error"]),
        ) {
            (Some(token), _) => Ok(credentials(&Secret::new(token), lifetime(&reply))?),
            // The cloud refuses with status 200 too.
            (None, Some(reason)) => {
                Err(SignInError::Refused(Error::new(reason).context(summary).hint(CURE)))
            }
            (None, None) => Err(Error::new("The reply holds no token")
                .context(summary)
                .hint("Check `hostname`.")
                .into()),
        }
    }
}

/// Each flow spells it differently: seconds, as a number or as text, or a time.
fn lifetime(reply: &Reply) -> Option<Duration> {
    ["expires_in", "expiresIn", "ExpiresAt"].into_iter().find_map(|name| reply.delay_in(name))
}
