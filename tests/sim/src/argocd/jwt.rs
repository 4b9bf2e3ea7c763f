//! HS256 tokens, made without the library that the provider reads them with.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};

use super::{SIGNING_KEY, Token};

/// In the server's order, so that equal claims give the very same token.
#[derive(Deserialize, Serialize)]
pub struct Claims {
    iss: String,
    pub sub: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
    #[serde(default)]
    pub nbf: i64,
    pub iat: i64,
    pub jti: String,
}

pub fn sign(sub: &str, token: &Token) -> String {
    let Token { id, iat, exp } = token.clone();
    let claims = Claims { iss: "argocd".into(), sub: sub.into(), exp, nbf: iat, iat, jti: id };
    let header = BASE64.encode(r#"{"alg":"HS256","typ":"JWT"}"#);
    let payload = BASE64.encode(serde_json::to_vec(&claims).unwrap_or_default());
    let signed = format!("{header}.{payload}");
    format!("{signed}.{}", BASE64.encode(hmac::sign(&key(), signed.as_bytes())))
}

/// The claims of a token that we signed, or the reason why it is not one.
pub fn open(jwt: &str) -> Result<Claims, &'static str> {
    const MALFORMED: &str = "token is malformed";
    let (signed, signature) = jwt.rsplit_once('.').ok_or(MALFORMED)?;
    let (_, payload) = signed.split_once('.').ok_or(MALFORMED)?;
    let [payload, signature] =
        [payload, signature].map(|part| BASE64.decode(part).or(Err(MALFORMED)));
    let claims = serde_json::from_slice(&payload?).or(Err(MALFORMED))?;
    hmac::verify(&key(), signed.as_bytes(), &signature?)
        .or(Err("token signature is invalid: signature is invalid"))?;
    Ok(claims)
}

fn key() -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, SIGNING_KEY.as_bytes())
}
