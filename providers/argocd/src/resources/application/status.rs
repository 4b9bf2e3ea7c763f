//! What Argo CD reports of an application or a set, spelled as the Go provider spells it.

use interlock::Model;
use interlock::mapping::Codec;
use serde_json::Value;

/// Go prints `2026-01-02T03:04:05Z` as `2026-01-02 03:04:05 +0000 UTC`.
const TIME: Codec = Codec {
    to_api: |time| time,
    from_api: |time| match time.as_str().and_then(|time| time.strip_suffix('Z')) {
        Some(time) => format!("{} +0000 UTC", time.replacen('T', " ", 1)).into(),
        None => time,
    },
};
const COUNT: Codec = Codec {
    to_api: |count| count,
    from_api: |count| if count.is_null() { 0.into() } else { count },
};

#[derive(Clone, Model)]
pub struct Status {
    /// The health of all its objects together.
    #[tf(block)]
    health: Health,
    /// How the cluster compares with the manifests.
    #[tf(block)]
    sync: Comparison,
    /// When they were last compared.
    #[tf(codec = TIME)]
    reconciled_at: String,
    /// The running or last sync.
    #[tf(block)]
    operation_state: Option<Operation>,
    /// Errors and warnings.
    #[tf(block)]
    conditions: Vec<Condition>,
    /// The objects that it deploys.
    #[tf(block)]
    resources: Vec<Deployed>,
    /// What those objects hold.
    #[tf(block)]
    summary: Summary,
}

#[derive(Clone, Model)]
pub struct SetStatus {
    /// The set's health.
    #[tf(block)]
    health: Health,
    /// Whether it could generate its applications.
    #[tf(block)]
    conditions: Vec<Condition>,
    /// Its applications.
    #[tf(block)]
    resources: Vec<Deployed>,
}

#[derive(Clone, Model)]
struct Health {
    /// Such as `Healthy`, `Progressing` or `Degraded`.
    status: String,
    /// The reason.
    message: String,
}

#[derive(Clone, Model)]
struct Comparison {
    /// `Synced`, `OutOfSync` or `Unknown`.
    status: String,
    /// The revision of a single source.
    revision: String,
    /// The revision of each source.
    revisions: Vec<String>,
}

#[derive(Clone, Model)]
struct Operation {
    /// Such as `Running`, `Succeeded` or `Failed`.
    phase: String,
    /// What happened.
    message: String,
    /// How often it was tried again.
    #[tf(codec = COUNT)]
    retry_count: String,
    /// When it began.
    #[tf(codec = TIME)]
    started_at: String,
    /// When it ended.
    #[tf(codec = TIME)]
    finished_at: String,
}

#[derive(Clone, Model)]
struct Condition {
    /// The kind of condition.
    r#type: String,
    /// What it is about.
    message: String,
    /// When it arose.
    #[tf(codec = TIME)]
    last_transition_time: String,
}

#[derive(Clone, Model)]
struct Deployed {
    /// The API group.
    group: String,
    /// The API version.
    version: String,
    /// The kind.
    kind: String,
    /// The namespace.
    namespace: String,
    /// The name.
    name: String,
    /// `Synced` or `OutOfSync`.
    status: String,
    /// Its health, if Argo CD stores that in the application.
    #[tf(block)]
    health: Option<Health>,
    /// Whether it is a hook.
    hook: bool,
    /// Whether the manifests no longer have it.
    requires_pruning: bool,
    /// Its sync wave.
    #[tf(codec = COUNT)]
    sync_wave: String,
}

#[derive(Clone, Model)]
struct Summary {
    /// The URLs of their ingresses.
    #[tf(api = "externalURLs")]
    external_urls: Vec<String>,
    /// Their container images.
    images: Vec<String>,
}

/// Argo CD 3 adds each object's health to the reply for one application, and not to a list. It is
/// dropped, so that the state does not depend on how it was read.
pub fn drop_cached_health(application: &mut Value) {
    if application["status"]["resourceHealthSource"] == "appTree"
        && let Some(resources) = application["status"]["resources"].as_array_mut()
    {
        for resource in resources.iter_mut().filter_map(Value::as_object_mut) {
            resource.remove("health");
        }
    }
}
