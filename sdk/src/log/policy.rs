//! Which values are masked, and where.
//!
//! Masking a value such as `true` would garble every message that has the word, and the gaps
//! would give the value away. So such a value is masked only if it is declared to be a credential.

/// Anything shorter turns up inside other words by chance.
pub const SHORTEST_SUBSTRING: usize = 4;
/// A word or number that is shorter is taken for a setting or a name.
const SHORTEST_UNCOMMON: usize = 6;
/// A word or number that is shorter may well be a part of a longer one.
const SHORTEST_DISTINCT: usize = 8;

/// Values that are settings under any key.
const SETTINGS: [&str; 36] = [
    "0",
    "1",
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "none",
    "enabled",
    "disabled",
    "enable",
    "disable",
    "always",
    "require",
    "required",
    "optional",
    "default",
    "kube-system",
    "kubernetes",
    "cluster",
    "server",
    "service",
    "development",
    "staging",
    "production",
    "warning",
    "localhost",
    "127.0.0.1",
    "0.0.0.0",
    "k8s",
    "s3",
    "utf-8",
    "v1",
    "v2",
];

/// How the keys of passwords and the like end.
const CREDENTIAL_KEYS: [&str; 10] =
    ["key", "pass", "passphrase", "passwd", "password", "pin", "pw", "pwd", "secret", "token"];

/// What is known about a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It is declared to be a password, token or key.
    Credential,
    /// It is kept among secrets, as each value of a Kubernetes Secret is.
    Data,
}

/// Where a value is masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Nowhere,
    WholeWords,
    Anywhere,
}

impl Kind {
    /// The kind of a value that is stored under `key`.
    pub fn of_entry(key: &str, value: &str) -> Self {
        let key = key.to_ascii_lowercase();
        let names_credential = CREDENTIAL_KEYS.iter().any(|ending| key.ends_with(ending));
        if names_credential && !is_setting(value.trim()) { Self::Credential } else { Self::Data }
    }

    pub fn scope(self, value: &str) -> Scope {
        let value = value.trim();
        if value.is_empty() {
            return Scope::Nowhere;
        }
        let is_common = is_setting(value) || (value.len() < SHORTEST_UNCOMMON && is_plain(value));
        match self {
            Self::Data if is_common => Scope::Nowhere,
            Self::Data if value.len() < SHORTEST_DISTINCT && is_plain(value) => Scope::WholeWords,
            _ if is_setting(value) || value.len() < SHORTEST_SUBSTRING => Scope::WholeWords,
            _ => Scope::Anywhere,
        }
    }
}

fn is_setting(value: &str) -> bool {
    SETTINGS.iter().any(|setting| setting.eq_ignore_ascii_case(value))
}

/// Whether `value` is one word, one number or only punctuation.
fn is_plain(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic())
        || value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        || value.bytes().all(|byte| byte.is_ascii_punctuation())
}
