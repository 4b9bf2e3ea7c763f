//! `argocd_gpg_key`.

use interlock::mapping::{from_json, overlay};
use interlock::{Computed, Config, Error, Model, Result};
use serde_json::Value;

use super::entry::Entry;
use crate::backend::Registry;
use crate::keys::openpgp;

/// A GnuPG key by which Argo CD verifies the signatures of commits.
#[derive(Clone, Model)]
pub struct GpgKey {
    /// The key's id, as 16 hex digits, for a project's `signature_keys`.
    #[tf(stable, api = "keyID")]
    id: Computed<String>,
    /// One public key, from `gpg --armor --export`.
    #[tf(replace, concealed, api = "keyData", check = check_key, canonical = content)]
    public_key: String,
    /// Its fingerprint.
    #[tf(stable)]
    fingerprint: Computed<String>,
    /// Its user id.
    #[tf(stable)]
    owner: Computed<String>,
    /// Its algorithm, such as `rsa4096`.
    #[tf(stable)]
    sub_type: Computed<String>,
    /// The trust that GnuPG gives it.
    #[tf(stable)]
    trust: Computed<String>,
}

#[derive(Model)]
pub struct Identity {
    /// The key's id, as 16 hex digits.
    #[tf(api = "keyID")]
    key_id: String,
}

fn check_key(armored: &str) -> Result<()> {
    openpgp::parse(armored).map(drop)
}

fn content(armored: &str) -> Option<String> {
    Some(openpgp::parse(armored).ok()?.content)
}

impl Entry for GpgKey {
    type Identity = Identity;
    const TYPE_NAME: &str = "argocd_gpg_key";
    const IMPORT_ID: &[&str] = &["{key_id}"];
    const LIST: Registry = Registry::GpgKeys;

    fn identity(values: &Config<Self>) -> Option<Identity> {
        let key = openpgp::parse(&values.get(Self::ATTR.public_key).known()?).ok()?;
        Some(Identity { key_id: key.id })
    }

    fn refreshed(&self, live: &Value) -> Result<Self> {
        from_json(live, Some(self))
    }

    fn write(&self, json: &mut Value) {
        overlay(json, None, self);
        json["keyID"] = openpgp::parse(&self.public_key).unwrap_or_default().id.into();
    }

    fn annotate_error(&self, error: Error) -> Error {
        error.at(Self::ATTR.public_key)
    }
}
