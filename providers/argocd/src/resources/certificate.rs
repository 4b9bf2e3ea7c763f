//! `argocd_repository_certificate`.

use interlock::check::not_blank;
use interlock::mapping::{BASE64, Codec, from_json};
use interlock::{Computed, Config, Error, Model, Plan, Result, bail};
use serde_json::{Value, json};

use super::entry::Entry;
use crate::backend::{Registry, text};
use crate::keys::{ssh, tls};

/// The API has one flat object, whose `certType` is the name of the block.
const BY_TYPE: Codec = Codec {
    to_api: |mut blocks| {
        let cert_type = if blocks["ssh"].is_object() { "ssh" } else { "https" };
        let mut flat = blocks[cert_type].take();
        flat["certType"] = cert_type.into();
        flat
    },
    from_api: |flat| json!({ text(&flat["certType"]): flat }),
};

/// What Argo CD trusts a repository's server by. A new key or certificate for the same server is
/// written in place.
#[derive(Clone, Model)]
#[tf(exactly_one_of(ssh, https), codec = BY_TYPE)]
pub struct Certificate {
    /// The import ID.
    #[tf(stable, local)]
    id: Computed<String>,
    /// A host key.
    #[tf(block)]
    ssh: Option<HostKey>,
    /// The certificates to trust for a host.
    #[tf(block)]
    https: Option<Chain>,
}

#[derive(Clone, Model)]
#[tf(validate = check_host_key)]
struct HostKey {
    /// The host, as in `git.example.com` or `[git.example.com]:2222`.
    #[tf(replace, check = check_host)]
    server_name: String,
    /// The key's type, such as `ssh-ed25519`.
    #[tf(replace, api = "certSubType")]
    cert_subtype: String,
    /// The key, as the third column of `known_hosts` has it.
    #[tf(concealed, codec = BASE64, canonical = ssh::fingerprint)]
    cert_data: String,
    /// Its fingerprint.
    cert_info: Computed<String>,
}

#[derive(Clone, Model)]
struct Chain {
    /// The host, without a port.
    #[tf(replace, check = check_host)]
    server_name: String,
    /// The certificates, as PEM.
    #[tf(concealed, codec = BASE64, check = not_blank, check = tls::check_certificates, canonical = trimmed)]
    cert_data: String,
    /// The algorithm of the first one's key.
    #[tf(api = "certSubType")]
    cert_subtype: Computed<String>,
    /// The first one's subject.
    cert_info: Computed<String>,
}

#[derive(Model)]
pub struct Identity {
    /// The host.
    server_name: String,
    /// The type of an SSH key. Without it, this is the host's HTTPS certificates.
    #[tf(api = "certSubType")]
    cert_subtype: Option<String>,
}

fn trimmed(text: &str) -> String {
    text.trim().to_owned()
}

fn check_host(name: &str) -> Result<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._[]:".contains(c)) {
        bail!(
            "expected the name of one host, with no scheme, path or wildcard, but found {name:?}"
        );
    }
    Ok(())
}

fn check_host_key(config: &Config<HostKey>) -> Result<()> {
    let Some(key) = config.get(HostKey::ATTR.cert_data).known() else { return Ok(()) };
    let is_one_line = key.trim().lines().count() == 1;
    let key_type = if is_one_line { ssh::key_type(&key) } else { None };
    let Some(found) = key_type else {
        return Err(Error::new("`cert_data` is not an SSH host key")
            .hint(
                "Give only the third column of one line from `ssh-keyscan`, which starts with \
                 AAAA.",
            )
            .at(HostKey::ATTR.cert_data));
    };
    match config.get(HostKey::ATTR.cert_subtype).known() {
        Some(given) if given != found => {
            let summary = format!("`cert_subtype` is {given:?}, but the key is of type {found:?}");
            Err(Error::new(summary).at(HostKey::ATTR.cert_subtype))
        }
        _ => Ok(()),
    }
}

impl Entry for Certificate {
    type Identity = Identity;
    const TYPE_NAME: &str = "argocd_repository_certificate";
    const IMPORT_ID: &[&str] = &["ssh/{cert_subtype}/{server_name}", "https/{server_name}"];
    const LIST: Registry = Registry::Certificates;

    fn identity(values: &Config<Self>) -> Option<Identity> {
        let ssh = Self::ATTR.ssh;
        let https = Self::ATTR.https;
        if let Some(server_name) = values.get(https.then(Chain::ATTR.server_name)).known() {
            return Some(Identity { server_name, cert_subtype: None });
        }
        if let Some(server_name) = values.get(ssh.then(HostKey::ATTR.server_name)).known() {
            let cert_subtype = Some(values.get(ssh.then(HostKey::ATTR.cert_subtype)).known()?);
            return Some(Identity { server_name, cert_subtype });
        }
        // The Go provider's import stores nothing but the id.
        let id = values.get(Self::ATTR.id).known()?;
        let (cert_subtype, server_name) = match id.split('/').collect::<Vec<_>>()[..] {
            ["ssh", subtype, name] => (Some(subtype.to_owned()), name.to_owned()),
            ["https", name] => (None, name.to_owned()),
            _ => return None,
        };
        Some(Identity { server_name, cert_subtype })
    }

    /// The list has no data, so data that does not fit its description is dropped from state.
    fn refreshed(&self, live: &Value) -> Result<Self> {
        let mut found = from_json(live, Some(self))?;
        let info = live["certInfo"].as_str();
        if let (Some(key), Some(info)) = (&mut found.ssh, info)
            && ssh::fingerprint(&key.cert_data).as_deref() != Some(info)
        {
            key.cert_data.clear();
        }
        if let (Some(chain), Some(known)) = (&mut found.https, &self.https)
            && live["certData"].is_null()
            && known.cert_info.known().is_some_and(|it| !it.is_empty() && Some(&**it) != info)
        {
            chain.cert_data.clear();
        }
        found.id.set(Self::LIST.name_of(live).id());
        Ok(found)
    }

    /// Argo CD ships the keys of the large code hosts, and configurations often declare them too.
    fn may_share(&self, live: &Value) -> bool {
        let fingerprint = self.ssh.as_ref().and_then(|key| ssh::fingerprint(&key.cert_data));
        fingerprint.is_some_and(|fingerprint| live["certInfo"] == fingerprint)
    }

    /// An import knows a host key only by its fingerprint.
    fn plan_offline(plan: &mut Plan<Self>) {
        let data = Self::ATTR.ssh.then(HostKey::ATTR.cert_data);
        let info = Self::ATTR.ssh.then(HostKey::ATTR.cert_info);
        let planned = plan.get(data.clone()).known().and_then(|key| ssh::fingerprint(&key));
        if let Some(fingerprint) = planned {
            if plan.get_prior(info.clone()).known().as_ref() == Some(&fingerprint)
                && let Some(stored) = plan.get_prior(data.clone()).known()
                && !plan.replaces()
            {
                plan.set(data, stored);
            }
            plan.set(info, fingerprint);
        }
    }

    fn annotate_error(&self, error: Error) -> Error {
        if self.ssh.is_some() { error.at(Self::ATTR.ssh) } else { error.at(Self::ATTR.https) }
    }
}
