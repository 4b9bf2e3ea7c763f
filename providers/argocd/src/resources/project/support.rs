//! Fields that a server may not know. It drops them without a word, which can widen a permission.

use interlock::{Cx, Error, Result};

use super::checks::in_spec;
use super::spec::{ClusterResource, Spec};
use crate::api::Api;

/// A major and a minor version.
type Version = (u32, u32);

struct Feature {
    /// The block or attribute of `spec` that holds it.
    path: interlock::Path,
    name: &'static str,
    since: Version,
}

fn features_of(spec: &Spec) -> Vec<Feature> {
    let has_names = |rules: &[ClusterResource]| {
        rules.iter().any(|rule| rule.name.as_ref().is_some_and(|name| !name.is_empty()))
    };
    let attr = Spec::ATTR;
    let mut features = Vec::new();
    let mut add = |path, name, since| features.push(Feature { path, name, since });
    if spec.signature_keys.as_ref().is_some_and(|keys| !keys.is_empty()) {
        add(attr.signature_keys.path(), "signature_keys", (1, 7));
    }
    if zones_of(spec).next().is_some() {
        add(attr.sync_window.path(), "sync_window.timezone", (2, 2));
    }
    if spec.source_namespaces.as_ref().is_some_and(|names| !names.is_empty()) {
        add(attr.source_namespaces.path(), "source_namespaces", (2, 5));
    }
    if !spec.destination_service_account.is_empty() {
        add(attr.destination_service_account.path(), "destination_service_account", (2, 13));
    }
    if spec.sync_window.iter().any(|window| window.use_and_operator == Some(true)) {
        add(attr.sync_window.path(), "sync_window.use_and_operator", (3, 0));
    }
    if has_names(&spec.cluster_resource_whitelist) {
        add(attr.cluster_resource_whitelist.path(), "cluster_resource_whitelist.name", (3, 3));
    }
    if has_names(&spec.cluster_resource_blacklist) {
        add(attr.cluster_resource_blacklist.path(), "cluster_resource_blacklist.name", (3, 3));
    }
    features
}

/// The windows' time zones other than UTC.
fn zones_of(spec: &Spec) -> impl Iterator<Item = &str> {
    let zones = spec.sync_window.iter().map(|window| window.timezone.as_str());
    zones.filter(|zone| !matches!(*zone, "" | "UTC"))
}

pub fn needs_version(spec: &Spec) -> bool {
    !features_of(spec).is_empty()
}

/// Refuses what the server is too old for, before anything is written.
pub async fn check(spec: &Spec, api: &Api, cx: &Cx) -> Result<()> {
    if needs_version(spec) { expect_version(spec, api.version(cx).await?) } else { Ok(()) }
}

pub fn expect_version(spec: &Spec, server: Option<Version>) -> Result<()> {
    for Feature { path, name, since } in features_of(spec) {
        let found = match server {
            Some(version) if version >= since => continue,
            Some((major, minor)) => format!("the server is {major}.{minor}"),
            None => "the server does not give its version".to_owned(),
        };
        let (major, minor) = since;
        return Err(Error::new(format!("`{name}` needs Argo CD {major}.{minor}, and {found}"))
            .hint("An older server would ignore it. Remove it, or upgrade Argo CD.")
            .at(in_spec(&path)));
    }
    Ok(())
}

/// A recent server still drops a field that its AppProject CRD lacks, or a zone that it lacks.
pub fn expect_kept(wanted: &Spec, stored: &Spec) -> Result<()> {
    if let Some(zone) = zones_of(wanted).find(|zone| zones_of(stored).all(|kept| kept != *zone)) {
        return Err(Error::new(format!("The server stored UTC for the time zone {zone:?}"))
            .hint("Its time zone database lacks that name. Use another with the same times.")
            .at(in_spec(&Spec::ATTR.sync_window.path())));
    }
    let kept = features_of(stored);
    for Feature { path, name, .. } in features_of(wanted) {
        if kept.iter().all(|feature| feature.name != name) {
            return Err(Error::new(format!("The server stored the project without `{name}`"))
                .hint("Upgrade Argo CD and its AppProject CRD, or remove the argument.")
                .at(in_spec(&path)));
        }
    }
    Ok(())
}
