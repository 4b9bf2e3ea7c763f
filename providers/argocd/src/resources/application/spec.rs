//! An application's `spec`, which is also the template of an application set.

use interlock::mapping::{Codec, NUMBER};
use interlock::{Attr, Config, Cx, Model, Set, Warning};
use serde_json::Value;

use super::source::{Source, Tools};
use crate::backend::{items, pruned};
use crate::resources::{Strings, check_whole_number, zero_as_blank};

/// The API has one source under `source`, and several under `sources`.
const SOURCES: Codec = Codec {
    to_api: |mut spec| {
        if let Some(members) = spec.as_object_mut()
            && let Some([source]) = members.get("sources").map(items)
        {
            members.insert("source".into(), without_empty_tools(source.clone()));
            members.remove("sources");
        }
        spec
    },
    from_api: |mut spec| {
        if let Some(source) = spec.as_object_mut().and_then(|members| members.remove("source"))
            && source.is_object()
            && items(&spec["sources"]).is_empty()
        {
            spec["sources"] = Value::Array(vec![source]);
        }
        spec
    },
};

/// The server drops these from a lone source too, but only after it has tried to render with them.
fn without_empty_tools(mut source: Value) -> Value {
    if let Some(members) = source.as_object_mut() {
        let is_tool = |name: &str| matches!(name, "helm" | "kustomize" | "directory");
        members.retain(|name, options| !is_tool(name) || !pruned(options).is_null());
    }
    source
}

#[derive(Clone, Model)]
#[tf(at_least_one_of(source, source_hydrator), codec = SOURCES)]
pub struct Spec {
    /// The project that the application belongs to.
    #[tf(default = "default", always_sent)]
    pub project: String,
    /// Where to deploy.
    #[tf(block(set))]
    pub destination: Destination,
    /// Where the manifests come from. With several, a later one wins.
    #[tf(block, api = "sources")]
    pub source: Vec<Source>,
    /// Renders the manifests into a branch, and deploys from there.
    #[tf(block, since = "2.14")]
    source_hydrator: Option<Hydrator>,
    /// When and how to sync.
    #[tf(block)]
    sync_policy: Option<SyncPolicy>,
    /// Fields that may differ from the manifests.
    #[tf(block, api = "ignoreDifferences")]
    ignore_difference: Vec<IgnoredDifference>,
    /// Notes that the web interface shows.
    #[tf(block)]
    info: Set<Pair>,
    /// How many syncs are kept for a rollback.
    #[tf(default = 10)]
    revision_history_limit: i64,
}

#[derive(Clone, Model)]
pub struct Destination {
    /// The URL of a registered cluster.
    pub server: Option<String>,
    /// The name of a registered cluster, instead of `server`.
    pub name: Option<String>,
    /// The namespace for manifests that name none.
    namespace: Option<String>,
}

#[derive(Clone, Model)]
pub struct Pair {
    /// The name.
    #[tf(always_sent)]
    name: Option<String>,
    /// The value.
    #[tf(always_sent)]
    value: Option<String>,
}

#[derive(Clone, Model)]
struct IgnoredDifference {
    /// The API group of the objects.
    group: Option<String>,
    /// Their kind.
    #[tf(always_sent)]
    kind: Option<String>,
    /// Their name.
    name: Option<String>,
    /// Their namespace.
    namespace: Option<String>,
    /// The fields, as JSON pointers.
    json_pointers: Option<Set<String>>,
    /// The fields, as jq expressions.
    jq_path_expressions: Option<Set<String>>,
    /// The managers whose fields are ignored.
    managed_fields_managers: Option<Set<String>>,
}

#[derive(Clone, Model)]
struct SyncPolicy {
    /// Turns automatic sync on, even if it is empty.
    #[tf(block(set), exact)]
    automated: Option<Automated>,
    /// Options such as `CreateNamespace=true`.
    sync_options: Option<Vec<String>>,
    /// How a failed sync is tried again.
    #[tf(block)]
    retry: Option<Retry>,
    /// For a namespace that `CreateNamespace=true` makes.
    #[tf(block, since = "2.6")]
    managed_namespace_metadata: Option<NamespaceMetadata>,
}

#[derive(Clone, Model)]
struct Automated {
    /// False pauses automatic sync and keeps its settings.
    #[tf(exact, since = "3.1")]
    enabled: Option<bool>,
    /// Delete objects that the manifests no longer have.
    prune: Option<bool>,
    /// Sync again when the cluster drifts.
    self_heal: Option<bool>,
    /// Prune even if no manifest is left.
    allow_empty: Option<bool>,
}

#[derive(Clone, Model)]
struct Retry {
    /// How many more attempts are made. A negative number means no limit.
    #[tf(codec = NUMBER, check = check_whole_number, canonical = zero_as_blank)]
    limit: Option<String>,
    /// Take the newest revision for each attempt.
    #[tf(since = "3.2")]
    refresh: Option<bool>,
    /// The pauses between attempts.
    #[tf(block(set))]
    backoff: Option<Backoff>,
}

#[derive(Clone, Model)]
struct Backoff {
    /// The first pause, in seconds or as in `"2m"`.
    duration: Option<String>,
    /// How many times longer each next pause is.
    #[tf(codec = NUMBER, check = check_whole_number)]
    factor: Option<String>,
    /// The longest pause.
    max_duration: Option<String>,
}

#[derive(Clone, Model)]
struct NamespaceMetadata {
    /// Its labels.
    labels: Option<Strings>,
    /// Its annotations.
    annotations: Option<Strings>,
}

#[derive(Clone, Model)]
struct Hydrator {
    /// What to render.
    #[tf(block)]
    dry_source: DrySource,
    /// Where the rendered manifests are deployed from.
    #[tf(block)]
    sync_source: SyncSource,
    /// Where they are pushed, if not to `sync_source`.
    #[tf(block)]
    hydrate_to: Option<HydrateTo>,
}

#[derive(Clone, Model)]
struct DrySource {
    /// The repository.
    #[tf(api = "repoURL")]
    repo_url: String,
    /// The branch, tag or commit.
    target_revision: String,
    /// The folder.
    path: String,
    #[tf(flatten)]
    tools: Tools,
}

#[derive(Clone, Model)]
struct SyncSource {
    /// The repository, if not that of `dry_source`.
    #[tf(api = "repoURL", since = "3.5")]
    repo_url: Option<String>,
    /// The branch.
    target_branch: String,
    /// The folder.
    path: String,
}

#[derive(Clone, Model)]
struct HydrateTo {
    /// The branch.
    target_branch: String,
}

/// The default path makes a source that was meant only as a `ref` deploy its repository's root.
pub fn warn_of_bare_refs<M>(config: &Config<M>, spec: &Attr<M, Spec>, cx: &Cx) {
    let sources = spec.then(Spec::ATTR.source);
    for index in 0..config.count(sources.clone()) {
        let source = sources.index(index);
        let has_ref =
            config.get(source.then(Source::ATTR.r#ref)).known().is_some_and(|it| !it.is_empty());
        if has_ref && config.get(source.then(Source::ATTR.path)).is_null() {
            cx.warn(
                Warning::new("A source with `ref` and no `path` deploys its repository's root")
                    .hint(
                        "Write `path = \"\"` to use it only for value files, or `path = \".\"` \
                         to deploy it.",
                    )
                    .at(source.then(Source::ATTR.r#ref)),
            );
        }
    }
}
