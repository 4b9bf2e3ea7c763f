//! The three sign-ins, and the tokens that they give.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::json;

use super::error::{Error, Result};
use super::site::Site;
use super::{CLIENT_ID, CLIENT_SECRET, CUSTOMER_ID, PASSWORD, USERNAME};
use crate::clock::rfc3339;
use crate::uuid::uuid;
use crate::{Reply, Request};

pub const ON_PREMISES: &str = "CitrixOnPremises";

#[derive(Default)]
pub struct Tokens {
    all: Vec<Token>,
    pub sign_ins: usize,
}

struct Token {
    text: String,
    customer: &'static str,
    expires: i64,
}

impl Tokens {
    /// It has the shape of a JWT. Only this list makes it valid, so the signature is random.
    pub fn issue(&mut self, customer: &'static str, expires: i64) -> String {
        let header = json!({"alg": "RS256", "typ": "JWT"}).to_string();
        let claims = json!({"exp": expires, "jti": uuid(), "sub": "simulated"}).to_string();
        let text = [header, claims, uuid()].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
        self.all.push(Token { text: text.clone(), customer, expires });
        text
    }

    pub fn issued(&self) -> Vec<String> {
        self.all.iter().map(|token| token.text.clone()).collect()
    }

    pub fn revoke(&mut self) {
        self.all.iter_mut().for_each(|token| token.expires = i64::MIN);
    }
}

/// The customer whose live token the request carries.
pub fn caller(site: &Site, request: &Request) -> Result<&'static str> {
    let sent = request.header("authorization").and_then(|value| value.split_once('='));
    let sent = sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("CWSAuth bearer"));
    let token = sent.and_then(|(_, text)| site.tokens.all.iter().find(|t| t.text == text));
    let live = token.filter(|token| token.expires > site.clock.now());
    live.map(|token| token.customer).ok_or_else(|| Error::new(401, "The token is not valid."))
}

pub fn on_premises(site: &mut Site, request: &Request) -> Result<Reply> {
    let basic = format!("Basic {}", STANDARD.encode(format!("{USERNAME}:{PASSWORD}")));
    let good = request.header("authorization") == Some(&basic);
    let (token, expires) = sign_in(site, ON_PREMISES, good)?;
    let body = json!({
        "Token": token,
        "Principal": USERNAME,
        "UserId": "S-1-5-21-1000",
        "CustomerId": ON_PREMISES,
        "ExpiresAt": rfc3339(expires),
    });
    Ok(Reply::json(200, &body))
}

pub fn cloud(site: &mut Site, customer: &str, request: &Request) -> Reply {
    let form = Request { query: request.body.clone(), ..Request::default() };
    let fields = [
        ("grant_type", "client_credentials"),
        ("client_id", CLIENT_ID),
        ("client_secret", CLIENT_SECRET),
    ];
    let good = customer == CUSTOMER_ID
        && has_type(request, "application/x-www-form-urlencoded")
        && fields.iter().all(|(name, value)| form.parameter(name).as_deref() == Some(value));
    match sign_in(site, CUSTOMER_ID, good) {
        Ok((token, _)) => {
            let lifetime = site.settings.token_lifetime.to_string();
            let body =
                json!({"access_token": token, "token_type": "bearer", "expires_in": lifetime});
            Reply::json(200, &body)
        }
        Err(error) => Reply::json(
            if site.settings.refuse_with_200 { 200 } else { 400 },
            &json!({"error": "invalid_client", "error_description": error.detail}),
        ),
    }
}

pub fn government(site: &mut Site, customer: &str, request: &Request) -> Result<Reply> {
    let body = request.json().unwrap_or_default();
    let good = customer == CUSTOMER_ID
        && has_type(request, "application/json")
        && body["ClientId"] == CLIENT_ID
        && body["ClientSecret"] == CLIENT_SECRET;
    let (token, _) = sign_in(site, CUSTOMER_ID, good)?;
    let lifetime = site.settings.token_lifetime;
    let body = if site.settings.gov_camel_case {
        json!({"token": token, "expiresIn": lifetime})
    } else {
        json!({"Token": token, "ExpiresAt": lifetime})
    };
    Ok(Reply::json(200, &body))
}

pub fn has_type(request: &Request, content_type: &str) -> bool {
    request.header("content-type").is_some_and(|sent| sent.starts_with(content_type))
}

fn sign_in(site: &mut Site, customer: &'static str, good: bool) -> Result<(String, i64)> {
    site.tokens.sign_ins += 1;
    if !good {
        return Err(Error::new(401, "The credentials are not valid."));
    }
    let expires = site.clock.now() + site.settings.token_lifetime;
    Ok((site.tokens.issue(customer, expires), expires))
}
