//! The Kubernetes metadata of projects, applications and application sets.

use interlock::mapping::KeyOwner;
use interlock::{Computed, Model, Result, Set, bail};
use interlock_kube::Target;

use super::Strings;
use crate::backend::STAMP_KEY;

/// Keys that Argo CD's own components write.
const ARGO_CDS_KEYS: [&str; 4] = [
    "notified.notifications.argoproj.io",
    "argocd.argoproj.io/refresh",
    "argocd.argoproj.io/hydrate",
    "argocd.argoproj.io/kubernetes-version",
];

#[derive(Clone, Model)]
pub struct Metadata {
    /// The object's name.
    #[tf(replace, check = check_object_name)]
    pub name: String,
    /// The namespace that holds the object, which is not where anything is deployed. The default
    /// is Argo CD's own.
    #[tf(optional, replace)]
    pub namespace: Computed<String>,
    /// Labels. Those under `kubernetes.io` that are not listed here are left alone.
    #[tf(keys = key_owner, each = check_label_value)]
    pub labels: Option<Strings>,
    /// Annotations. Those under `kubernetes.io`, and those that Argo CD writes, are left alone
    /// unless they are listed here.
    #[tf(keys = key_owner)]
    pub annotations: Option<Strings>,
    /// Finalizers to add. Others stay, and one that is taken off this list is removed.
    #[tf(keys = |_| KeyOwner::Author)]
    finalizers: Option<Set<String>>,
    /// The object's unique id.
    #[tf(stable)]
    pub uid: Computed<String>,
    /// The object's version, which Argo CD's own writes change too.
    resource_version: Computed<String>,
    /// How often the object has changed.
    pub generation: Computed<i64>,
}

pub fn key_owner(key: &str) -> KeyOwner {
    let domain = key.split('/').next().unwrap_or_default();
    if domain.ends_with("kubernetes.io") || key == STAMP_KEY || ARGO_CDS_KEYS.contains(&key) {
        KeyOwner::Author
    } else {
        KeyOwner::Configuration
    }
}

pub fn check_label_value(value: &str) -> Result<()> {
    if value.is_empty() { Ok(()) } else { Target::check_value(value) }
}

/// What a template makes of an expression is known only to the server.
pub fn check_label_template(value: &str) -> Result<()> {
    if value.contains("{{") { Ok(()) } else { check_label_value(value) }
}

fn check_object_name(name: &str) -> Result<()> {
    let is_label =
        |label: &str| is_word(label, "-") && !label.contains(|c: char| c.is_ascii_uppercase());
    if name.len() > 253 || !name.split('.').all(is_label) {
        bail!(
            "{name:?} is not a DNS name: use lower-case letters and digits, with `-` and `.` inside"
        );
    }
    Ok(())
}

/// Whether `text` is letters and digits, with any of `inside` between them.
pub fn is_word(text: &str, inside: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inside.contains(c))
}
