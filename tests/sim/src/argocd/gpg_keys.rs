//! The GPG key routes.

use serde_json::{Value, json};

use super::config_maps::{self, GPG_KEYS};
use super::delivery::{Call, items};
use super::error::{Code, Result, refuse};
use super::openpgp::{self, PublicKey};
use super::replica::pause;
use super::secrets::without;
use super::shape::Shape::{self, Object, Text};
use super::shape::text;

pub const KEY: Shape = Object(&[("keyData", Text)]);

/// A replica's runs of `gpg`. They find their keyring through a variable of the whole process.
#[derive(Default)]
pub struct Runs {
    started: usize,
    ended: usize,
}

pub async fn list(call: &Call<'_>) -> Result<Value> {
    call.caller.require("gpgkeys", "get", "")?;
    Ok(items(stored(call).await?.iter().map(|key| without(&answer(key), "keyData")).collect()))
}

pub async fn get(call: &Call<'_>, id: &str) -> Result<Value> {
    call.caller.require("gpgkeys", "get", "")?;
    if ![16, 40].contains(&id.len()) || !id.chars().all(|c| c.is_ascii_hexdigit()) {
        refuse!(Unknown, "KeyID is malformed or empty");
    }
    let id = &id[id.len() - 16..];
    match stored(call).await?.iter().find(|key| key.id() == id) {
        Some(key) => Ok(answer(key)),
        None => refuse!(Unknown, "no such key: {id}"),
    }
}

pub async fn create(call: &Call<'_>) -> Result<Value> {
    call.caller.require("gpgkeys", "create", "")?;
    let submitted = text(&call.body["keyData"]);
    if submitted.trim().is_empty() {
        refuse!(Unknown, "submitted key data is empty");
    }
    let keys = run_gpg(call, submitted).await?;
    let mut keyring = config_maps::read(call.cluster, GPG_KEYS);
    let (skipped, created): (Vec<_>, Vec<_>) =
        keys.iter().partition(|key| keyring.data.contains_key(key.id()));
    keyring.data.extend(created.iter().map(|key| (key.id().to_owned(), key.export())));
    config_maps::write(call.cluster, GPG_KEYS, keyring).await?;
    let mut result = json!({"created": items(created.into_iter().map(answer).collect())});
    if !skipped.is_empty() {
        result["skipped"] = skipped.into_iter().map(PublicKey::id).collect();
    }
    Ok(result)
}

pub async fn delete(call: &Call<'_>) -> Result<Value> {
    call.caller.require("gpgkeys", "delete", "")?;
    let (id, mut keyring) = (call.query("keyID"), config_maps::read(call.cluster, GPG_KEYS));
    if keyring.data.remove(&id).is_none() {
        refuse!(Unknown, "no such key configured: {id}");
    }
    config_maps::write(call.cluster, GPG_KEYS, keyring).await?;
    Ok(json!({}))
}

async fn stored(call: &Call<'_>) -> Result<Vec<PublicKey>> {
    let keyring = config_maps::read(call.cluster, GPG_KEYS).data;
    if keyring.is_empty() {
        return Ok(Vec::new());
    }
    run_gpg(call, &keyring.into_values().collect::<String>()).await
}

/// A run fails if any other overlaps it.
async fn run_gpg(call: &Call<'_>, text: &str) -> Result<Vec<PublicKey>> {
    let turn = {
        let mut runs = call.replica.gpg_runs.lock();
        runs.started += 1;
        runs.ended + 1
    };
    let delay = call.cluster.settings.lock().config_map_delay;
    pause(delay).await;
    let mut runs = call.replica.gpg_runs.lock();
    runs.ended += 1;
    let failed = || Code::Unknown.because("`gpg --import` failed exit status 2");
    if runs.started != turn {
        return Err(failed());
    }
    openpgp::import(text).ok_or_else(failed)
}

fn answer(key: &PublicKey) -> Value {
    json!({
        "keyID": key.id(),
        "fingerprint": key.fingerprint,
        "owner": key.owner,
        "trust": "unknown",
        "subType": key.algorithm,
        "keyData": key.export(),
    })
}
