//! Both sign-ins, and the check of a call's tokens.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::store::{Store, millis};
use super::{API_TOKEN, PASSWORD, USERNAME};
use crate::{Reply, Request};

const CLIENT: &str = "pinniped-cli";
const CALLBACK: &str = "http://127.0.0.1/callback";
const SCOPES: &str = "openid offline_access username groups";
const CODE_MILLIS: i64 = 10 * 60 * 1000;
const REFRESH_MILLIS: i64 = 9 * 3600 * 1000;

#[derive(Default)]
pub struct Sessions {
    pub sign_ins: usize,
    pub rejections: usize,
    pub secrets: Vec<String>,
    codes: BTreeMap<String, Code>,
    /// By access token.
    live: BTreeMap<String, Session>,
}

struct Code {
    challenge: String,
    expires: i64,
    spent: bool,
}

struct Session {
    expires: i64,
    /// A cloud session has none.
    grant: Option<Grant>,
}

struct Grant {
    code: String,
    id_token: String,
    refresh_token: String,
    expires: i64,
}

impl Sessions {
    pub fn revoke(&mut self) {
        self.live.clear();
    }

    fn mint(&mut self, prefix: &str) -> String {
        let secret = format!("{prefix}{:032x}", fastrand::u128(..));
        self.secrets.push(secret.clone());
        secret
    }
}

/// The fields of a form, as the parameters of a request.
fn form(request: &Request) -> Option<Request> {
    let kind = request.header("content-type")?;
    let is_form = kind.starts_with("application/x-www-form-urlencoded");
    is_form.then(|| Request { query: request.body.clone(), ..Request::default() })
}

fn refusal(status: u16, error: &str, description: &str) -> Reply {
    Reply::json(status, &json!({"error": error, "error_description": description}))
}

/// `code` is the one that a Pinniped session began with.
fn issue(store: &mut Store, code: Option<String>) -> Reply {
    let (now, settings, sessions) = (store.clock.millis(), &store.settings, &mut store.sessions);
    let expires = now + millis(settings.token_lifetime);
    let part = |value: Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let claims = json!({"username": USERNAME, "aud": CLIENT, "exp": expires / 1000});
    let id_token = sessions.mint(&format!("{}.{}.", part(json!({"alg": "ES256"})), part(claims)));
    let (access_token, refresh_token) = match code {
        Some(_) => (sessions.mint("pin_at_"), sessions.mint("pin_rt_")),
        None => (sessions.mint("csp_at_"), API_TOKEN.to_owned()),
    };
    let body = json!({
        "access_token": access_token,
        "refresh_token": refresh_token,
        "id_token": id_token,
        "token_type": "bearer",
        "expires_in": settings.claimed_lifetime.unwrap_or(settings.token_lifetime).as_secs(),
        "scope": SCOPES,
    });
    let grant =
        code.map(|code| Grant { code, id_token, refresh_token, expires: now + REFRESH_MILLIS });
    sessions.live.insert(access_token, Session { expires, grant });
    Reply::json(200, &body)
}

pub fn cloud(store: &mut Store, request: &Request) -> Reply {
    store.sessions.sign_ins += 1;
    match form(request).and_then(|form| form.parameter("refresh_token")).as_deref() {
        Some(API_TOKEN) => issue(store, None),
        _ => Reply::json(
            400,
            &json!({"statusCode": 400, "message": "invalid_grant: Invalid refresh token"}),
        ),
    }
}

pub fn authorize(store: &mut Store, request: &Request) -> Reply {
    store.sessions.sign_ins += 1;
    let get = |name| request.parameter(name).unwrap_or_default();
    // Only a known client at its own address is told anything by redirect.
    if get("client_id") != CLIENT || get("redirect_uri") != CALLBACK {
        return refusal(400, "invalid_request", "The client or its redirect_uri is unknown.");
    }
    let (state, challenge, scope) = (get("state"), get("code_challenge"), get("scope"));
    let well_formed = get("response_type") == "code"
        && get("code_challenge_method") == "S256"
        && challenge.len() == 43
        && state.len() >= 8
        && SCOPES.split(' ').all(|needed| scope.split(' ').any(|given| given == needed));
    let account = (request.header("pinniped-username"), request.header("pinniped-password"));
    let result = if !well_formed {
        "error=invalid_request&error_description=A+parameter+is+missing+or+malformed.".to_owned()
    } else if account != (Some(USERNAME), Some(PASSWORD)) {
        "error=access_denied&error_description=The+username+or+password+was+not+accepted."
            .to_owned()
    } else {
        let (code, expires) = (store.sessions.mint("pin_ac_"), store.clock.millis() + CODE_MILLIS);
        store.sessions.codes.insert(code.clone(), Code { challenge, expires, spent: false });
        format!("code={code}")
    };
    let state = utf8_percent_encode(&state, NON_ALPHANUMERIC);
    Reply::status(302).header("Location", &format!("{CALLBACK}?{result}&state={state}"))
}

pub fn token(store: &mut Store, request: &Request) -> Reply {
    let Some(form) = form(request) else {
        return refusal(400, "invalid_request", "The body is not a form.");
    };
    let get = |name| form.parameter(name).unwrap_or_default();
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{CLIENT}:")));
    if !request.header("authorization").map_or(get("client_id") == CLIENT, |sent| sent == basic) {
        return refusal(401, "invalid_client", "The client is unknown.");
    }
    let (now, sessions) = (store.clock.millis(), &mut store.sessions);
    let code = match &*get("grant_type") {
        "authorization_code" if get("redirect_uri") != CALLBACK => None,
        "authorization_code" => redeem(sessions, get("code"), get("code_verifier"), now),
        "refresh_token" => spend(sessions, &get("refresh_token"), now),
        _ => return refusal(400, "unsupported_grant_type", "The grant type is unknown."),
    };
    match code {
        Some(_) => issue(store, code),
        None => {
            refusal(400, "invalid_grant", "The grant is unknown, spent, expired or mismatched.")
        }
    }
}

fn redeem(sessions: &mut Sessions, code: String, verifier: String, now: i64) -> Option<String> {
    let issued = sessions.codes.get_mut(&code)?;
    if std::mem::replace(&mut issued.spent, true) {
        // A replay may be a theft, so what the code gave is withdrawn.
        sessions
            .live
            .retain(|_, session| session.grant.as_ref().is_none_or(|grant| grant.code != code));
        return None;
    }
    let proof = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
    let holds =
        (43..=128).contains(&verifier.len()) && proof == issued.challenge && now < issued.expires;
    holds.then(|| {
        sessions.secrets.push(verifier);
        code
    })
}

fn spend(sessions: &mut Sessions, refresh_token: &str, now: i64) -> Option<String> {
    let fits = |grant: &Grant| grant.refresh_token == refresh_token && now < grant.expires;
    let (access, _) =
        sessions.live.iter().find(|(_, session)| session.grant.as_ref().is_some_and(fits))?;
    Some(sessions.live.remove(&access.clone())?.grant?.code)
}

/// A Pinniped session must show all three of its tokens.
pub fn check(store: &mut Store, request: &Request) -> Result<()> {
    let bearer = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let session = bearer.and_then(|token| store.sessions.live.get(token.trim_start()));
    let shown = |grant: &Grant| {
        request.header_values("grpc-metadata-x-user-id") == [&grant.id_token]
            && request.header_values("grpc-metadata-x-refresh-token") == [&grant.refresh_token]
    };
    if session
        .is_some_and(|s| store.clock.millis() < s.expires && s.grant.as_ref().is_none_or(shown))
    {
        return Ok(());
    }
    store.sessions.rejections += 1;
    Err(Error::new(401, 16, "could not extract auth context"))
}
