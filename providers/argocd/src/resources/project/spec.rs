//! A project's `spec`.

use interlock::check::{length, one_of};
use interlock::mapping::Codec;
use interlock::{Model, Set};
use serde_json::json;

use super::checks::{check_role_name, respaced};
use super::window::{check_complete, check_duration, check_schedule, check_time_zone};
use crate::backend::items;

/// The API has each id in an object of its own.
const KEY_IDS: Codec = Codec {
    to_api: |ids| match ids.as_array() {
        Some(ids) => ids.iter().map(|id| json!({ "keyID": id })).collect(),
        None => ids,
    },
    from_api: |keys| items(&keys).iter().map(|key| key["keyID"].clone()).collect(),
};

#[derive(Clone, Model)]
pub struct Spec {
    /// What the project is for.
    #[tf(check = length(0, 255))]
    pub description: Option<String>,
    /// The repositories that applications may come from, as URLs or patterns.
    pub source_repos: Option<Vec<String>>,
    /// The namespaces that may hold the project's applications.
    #[tf(since = "2.5")]
    pub source_namespaces: Option<Set<String>>,
    /// The ids of the GnuPG keys that commits must be signed with.
    #[tf(codec = KEY_IDS, since = "1.7")]
    pub signature_keys: Option<Set<String>>,
    /// Where applications may deploy.
    #[tf(block, api = "destinations")]
    pub destination: Set<Destination>,
    /// The service account that syncs to a destination impersonate.
    #[tf(block, api = "destinationServiceAccounts", since = "2.13")]
    pub destination_service_account: Set<ServiceAccount>,
    /// Cluster-scoped kinds that may be deployed.
    #[tf(block)]
    pub cluster_resource_whitelist: Set<ClusterResource>,
    /// Cluster-scoped kinds that may not.
    #[tf(block)]
    pub cluster_resource_blacklist: Set<ClusterResource>,
    /// Namespaced kinds that may be deployed.
    #[tf(block)]
    namespace_resource_whitelist: Set<NamespacedResource>,
    /// Namespaced kinds that may not.
    #[tf(block)]
    namespace_resource_blacklist: Set<NamespacedResource>,
    /// Turns on the watch for objects that no application owns.
    #[tf(block(set), exact)]
    pub orphaned_resources: Option<OrphanedResources>,
    /// Roles. Removing or renaming one revokes its tokens.
    #[tf(block, api = "roles")]
    pub role: Set<Role>,
    /// Times at which syncs are allowed or denied.
    #[tf(block, check = check_complete, api = "syncWindows")]
    pub sync_window: Set<SyncWindow>,
}

#[derive(Clone, Model)]
pub struct Destination {
    /// The namespace, or a pattern.
    namespace: String,
    /// The cluster's URL, or a pattern.
    server: Option<String>,
    /// The cluster's name, instead of `server`.
    name: Option<String>,
}

#[derive(Clone, Model)]
pub struct ServiceAccount {
    /// The service account.
    default_service_account: String,
    /// The cluster's URL, or a pattern.
    server: Option<String>,
    /// The namespace, or a pattern.
    namespace: Option<String>,
}

#[derive(Clone, Model)]
pub struct ClusterResource {
    /// The API group; empty for the core group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The objects' name, or a pattern.
    #[tf(since = "3.3")]
    pub name: Option<String>,
}

#[derive(Clone, Model)]
struct NamespacedResource {
    /// The API group; empty for the core group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
}

#[derive(Clone, Model)]
pub struct OrphanedResources {
    /// Whether applications with such objects get a warning.
    #[tf(exact)]
    warn: Option<bool>,
    /// Objects not to report.
    #[tf(block)]
    ignore: Set<Ignored>,
}

#[derive(Clone, Model)]
struct Ignored {
    /// The API group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The name, or a pattern.
    name: Option<String>,
}

#[derive(Clone, Model)]
pub struct Role {
    /// The role's name.
    #[tf(key, check = check_role_name)]
    pub name: String,
    /// Rules of the form `p, proj:PROJECT:ROLE, RESOURCE, ACTION, PROJECT/OBJECT, allow` or `deny`.
    #[tf(canonical = respaced)]
    pub policies: Vec<String>,
    /// What the role is for.
    description: Option<String>,
    /// The single sign-on groups that have the role.
    groups: Option<Vec<String>>,
    /// Has no effect. Use `argocd_project_token`.
    #[tf(local)]
    pub jwt_tokens: Option<Set<ListedToken>>,
}

#[derive(Clone, Model)]
pub struct ListedToken {
    /// When it was issued.
    iat: i64,
    /// When it expires.
    exp: Option<i64>,
    /// Its id.
    id: Option<String>,
}

#[derive(Clone, Model)]
pub struct SyncWindow {
    /// `allow` or `deny`.
    #[tf(check = one_of(&["allow", "deny"]))]
    pub kind: Option<String>,
    /// When the window opens, as a five-field cron expression.
    #[tf(check = check_schedule)]
    pub schedule: Option<String>,
    /// How long it stays open, such as `"8h"`.
    #[tf(check = check_duration)]
    pub duration: Option<String>,
    /// The applications that it covers, as names or patterns.
    applications: Option<Vec<String>>,
    /// The namespaces that it covers.
    namespaces: Option<Vec<String>>,
    /// The clusters that it covers.
    clusters: Option<Vec<String>>,
    /// Allow manual syncs when the window would block them.
    manual_sync: Option<bool>,
    /// Cover only what matches all three lists, not any.
    #[tf(api = "andOperator", since = "3.0")]
    pub use_and_operator: Option<bool>,
    /// The schedule's time zone, as an IANA name such as `"Europe/London"`.
    #[tf(check = check_time_zone, since = "2.2")]
    #[tf(default = "UTC", exact, canonical = |zone: &str| if zone.is_empty() { "UTC" } else { zone }.to_owned())]
    #[tf(api = "timeZone")]
    pub timezone: String,
}
