//! A project's `spec`. The same structs give the schema and the API's JSON.

use interlock::check::{length, one_of};
use interlock::{Model, Set};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::checks::{check_role_name, respaced};
use super::window::{check_complete, check_duration, check_schedule, check_time_zone};

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    /// What the project is for.
    #[tf(check = length(0, 255))]
    pub description: Option<String>,
    /// The repositories that applications may come from, as URLs or patterns.
    pub source_repos: Option<Vec<String>>,
    /// The namespaces that may hold the project's applications. Needs Argo CD 2.5.
    pub source_namespaces: Option<Set<String>>,
    /// The ids of the GnuPG keys that commits must be signed with.
    #[serde(deserialize_with = "read_key_ids", serialize_with = "write_key_ids")]
    pub signature_keys: Option<Set<String>>,
    /// Where applications may deploy.
    #[tf(block)]
    #[serde(rename = "destinations")]
    pub destination: Set<Destination>,
    /// The service account that syncs to a destination impersonate. Needs Argo CD 2.13.
    #[tf(block)]
    #[serde(rename = "destinationServiceAccounts")]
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
    /// Turns on the watch for objects that no application owns. At most one.
    #[tf(block)]
    #[serde(deserialize_with = "read_only_one", serialize_with = "write_only_one")]
    pub orphaned_resources: Set<OrphanedResources>,
    /// Roles. Removing or renaming one revokes its tokens.
    #[tf(block)]
    #[serde(rename = "roles")]
    pub role: Set<Role>,
    /// Times at which syncs are allowed or denied.
    #[tf(block, check = check_complete)]
    #[serde(rename = "syncWindows")]
    pub sync_window: Set<SyncWindow>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default)]
pub struct Destination {
    /// The namespace, or a pattern.
    namespace: String,
    /// The cluster's URL, or a pattern.
    server: Option<String>,
    /// The cluster's name, instead of `server`.
    name: Option<String>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceAccount {
    /// The service account.
    default_service_account: String,
    /// The cluster's URL, or a pattern.
    server: Option<String>,
    /// The namespace, or a pattern.
    namespace: Option<String>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
pub struct ClusterResource {
    /// The API group; empty for the core group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The objects' name, or a pattern. Needs Argo CD 3.3.
    pub name: Option<String>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
struct NamespacedResource {
    /// The API group; empty for the core group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default)]
pub struct OrphanedResources {
    /// Whether applications with such objects get a warning.
    #[tf(exact)]
    warn: Option<bool>,
    /// Objects not to report.
    #[tf(block)]
    ignore: Set<Ignored>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
struct Ignored {
    /// The API group.
    group: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The name, or a pattern.
    name: Option<String>,
}

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default)]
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
    #[serde(skip)]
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

#[derive(Clone, Default, Model, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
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
    /// Cover only what matches all three lists, not any. Needs Argo CD 3.0.
    #[serde(rename = "andOperator")]
    pub use_and_operator: Option<bool>,
    /// The schedule's time zone, as an IANA name such as `"Europe/London"`.
    #[tf(check = check_time_zone)]
    #[tf(default = "UTC", exact, canonical = |zone: &str| if zone.is_empty() { "UTC" } else { zone }.to_owned())]
    #[serde(rename = "timeZone")]
    pub timezone: String,
}

#[derive(Deserialize, Serialize)]
struct Key {
    #[serde(default, rename = "keyID")]
    id: String,
}

fn read_key_ids<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Set<String>>, D::Error> {
    Ok(Option::<Vec<Key>>::deserialize(json)?
        .map(|keys| keys.into_iter().map(|key| key.id).collect()))
}

fn write_key_ids<S: Serializer>(ids: &Option<Set<String>>, json: S) -> Result<S::Ok, S::Error> {
    json.collect_seq(ids.iter().flat_map(|ids| ids.iter()).map(|id| Key { id: id.clone() }))
}

fn read_only_one<'de, D: Deserializer<'de>>(json: D) -> Result<Set<OrphanedResources>, D::Error> {
    Ok(Option::deserialize(json)?.into_iter().collect())
}

fn write_only_one<S: Serializer>(
    blocks: &Set<OrphanedResources>,
    json: S,
) -> Result<S::Ok, S::Error> {
    blocks.first().serialize(json)
}
