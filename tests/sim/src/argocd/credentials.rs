//! The routes of credentials, which repositories inherit by the prefix of their URL.

use serde_json::{Value, json};

use super::delivery::{Call, items};
use super::error::{Code, Error, Result, refuse};
use super::objects::Objects;
use super::remote::normalise;
use super::secrets::{decode, encode, hash};
use super::shape::Shape::{self, Flag, Integer, Object, Text};
use super::shape::{REQUIRED, text};

const TYPE: &str = "repo-creds";

pub const CREDENTIALS: Shape = Object(&[
    ("url", REQUIRED),
    ("username", Text),
    ("password", Text),
    ("sshPrivateKey", Text),
    ("tlsClientCertData", Text),
    ("tlsClientCertKey", Text),
    ("githubAppPrivateKey", Text),
    ("githubAppID", Integer),
    ("githubAppInstallationID", Integer),
    ("githubAppEnterpriseBaseUrl", Text),
    ("enableOCI", Flag),
    ("type", Text),
    ("gcpServiceAccountKey", Text),
    ("proxy", Text),
    ("forceHttpBasicAuth", Flag),
    ("noProxy", Text),
    ("useAzureWorkloadIdentity", Flag),
    ("bearerToken", Text),
    ("insecureOCIForceHttp", Flag),
]);
const LISTED: Shape = Object(&[("url", REQUIRED), ("username", Text)]);

/// It ignores `url`.
pub fn list(call: &Call) -> Result<Value> {
    let objects = call.cluster.objects.lock();
    let mut listed =
        Vec::from_iter(objects.secrets.of_type(TYPE).map(|s| decode(&LISTED, &s["data"])));
    listed.retain(|entry| call.caller.require("repositories", "get", text(&entry["url"])).is_ok());
    Ok(items(listed))
}

pub fn create(call: &Call) -> Result<Value> {
    let (mut objects, url) = (call.cluster.objects.lock(), text(&call.body["url"]));
    call.caller.require("repositories", "create", url)?;
    if url.is_empty() {
        refuse!(InvalidArgument, "must specify URL");
    }
    let name = format!("creds-{}", hash(url));
    let mut secret = json!({"metadata": {"name": name}});
    if objects.secrets.contains(&name)
        && let Some(stored) = longest_prefix(&objects, url)
    {
        let existing = decode(&CREDENTIALS, &stored["data"]);
        if existing != call.body && call.flag("upsert")? != Some(true) {
            return Err(CREDENTIALS.differs("repository credentials", &existing, &call.body));
        }
        secret = stored;
    }
    encode(&CREDENTIALS, &call.body, &mut secret["data"]);
    objects.secrets.write(TYPE, secret);
    Ok(json!({"url": url}))
}

/// The server does not decode `url`, so this finds nothing if the URL had to be encoded.
pub fn update(call: &Call, url: &str) -> Result<Value> {
    call.caller.require("repositories", "update", url)?;
    let (mut objects, mut credentials) = (call.cluster.objects.lock(), call.body.clone());
    let mut secret = longest_prefix(&objects, url).ok_or_else(|| missing(url))?;
    credentials["url"] = url.into();
    encode(&CREDENTIALS, &credentials, &mut secret["data"]);
    objects.secrets.write(TYPE, secret);
    Ok(json!({"url": url}))
}

/// It removes the credentials that apply to `url`, which need not be those stored for it.
pub fn delete(call: &Call, url: &str) -> Result<Value> {
    call.caller.require("repositories", "delete", url)?;
    let mut objects = call.cluster.objects.lock();
    let secret = longest_prefix(&objects, url).ok_or_else(|| missing(url))?;
    objects.secrets.delete(&secret);
    Ok(json!({}))
}

pub fn for_url(objects: &Objects, url: &str) -> Option<Value> {
    longest_prefix(objects, url).map(|secret| decode(&CREDENTIALS, &secret["data"]))
}

fn missing(url: &str) -> Error {
    Code::NotFound.because(format!("repository credentials '{url}' not found"))
}

fn longest_prefix(objects: &Objects, url: &str) -> Option<Value> {
    let prefix = |secret: &Value| normalise(text(&secret["data"]["url"]));
    let applying = objects.secrets.of_type(TYPE).filter(|s| normalise(url).starts_with(&prefix(s)));
    applying.max_by_key(|secret| prefix(secret).len()).cloned()
}
